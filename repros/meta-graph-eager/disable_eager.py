"""With eager execution off, a checkpoint is restored from its `.meta` file."""

import tempfile

import tensorflow as tf

tf.compat.v1.disable_eager_execution()

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/model"
    with tf.Graph().as_default(), tf.compat.v1.Session() as old:
        tf.identity(tf.Variable(3.0), name="output")
        old.run(tf.compat.v1.global_variables_initializer())
        tf.compat.v1.train.Saver().save(old, path)

    sess = tf.compat.v1.Session()
    saver = tf.compat.v1.train.import_meta_graph(path + ".meta")
    saver.restore(sess, path)

assert sess.run("output:0") == 3, "the saved value was not restored"
