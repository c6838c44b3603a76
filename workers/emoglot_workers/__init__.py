"""The Celery app, its tasks, the dispatcher and the courier."""

from emoglot import garbage

# Here, since a pool's spawned processes run nothing of ours before they import the tasks.
garbage.collect_seldom()
