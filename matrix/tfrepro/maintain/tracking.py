"""The issue that follows the scheduled matrix. A GPU run is reported apart, and has its own."""

from tfrepro.util.github import GitHub

_LABEL = "tfrepro-matrix"


def update(github: GitHub, repository: str, body: str, needs_attention: bool, gpu: bool) -> str:
    """Open, rewrite, reopen or close the issue, and say which."""
    kind = "GPU " if gpu else ""
    mark = f"<!-- tfrepro: {kind}tracking issue -->"
    title = f"The scheduled {kind}matrix differs from its expectations"
    issues = f"/repos/{repository}/issues"
    ours = (
        issue
        for issue in github.pages(issues, f"&state=all&labels={_LABEL}")
        if "pull_request" not in issue and (issue.get("body") or "").startswith(mark)
    )
    content = {"body": f"{mark}\n{body}"}
    if (issue := next(ours, None)) is None:
        if not needs_attention:
            return "nothing changed, so no issue was opened"
        created = github.call("POST", issues, {"title": title, "labels": [_LABEL], **content})
        return f"opened issue {created['number']}"
    state = "open" if needs_attention else "closed"
    github.call("PATCH", f"{issues}/{issue['number']}", {"state": state, **content})
    return f"updated issue {issue['number']}, which is now {state}"
