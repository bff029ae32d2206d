from tfrepro.envs import images


class Engine:
    def __init__(self, created):
        self.created = {f"tfrepro:{tag}": time for tag, time in created.items()}

    def images(self, _):
        return [{"RepoTags": [tag], "Created": time} for tag, time in self.created.items()]

    def remove_image(self, tag):
        del self.created[tag]


def test_only_old_nightlies_and_own_packages_that_this_run_does_not_use_go():
    kept = {"2.2.0-cpu-a": 1, "tools-a": 1, "2.9.0.dev2-cpu-a": 1, "2.9.0.dev3-gpu-a": 9}
    engine = Engine(kept | {"2.9.0.dev1-gpu-a": 1, "2.2.0-cpu-b-local": 1})
    images.remove_passing(engine, 5, {"tfrepro:2.9.0.dev2-cpu-a"})
    assert engine.created == Engine(kept).created
