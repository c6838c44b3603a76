"""The Celery app, its tasks, the dispatcher and the courier."""
