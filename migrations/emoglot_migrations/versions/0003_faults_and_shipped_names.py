"""Faults are counted for each worker, and the shipped pipelines' names follow upgrades."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE jobs DROP crashes")
    op.execute(
        """CREATE TABLE faults (
            job_id bigint REFERENCES jobs ON DELETE CASCADE,
            worker text,
            stage text NOT NULL,
            cause text NOT NULL,
            count integer NOT NULL DEFAULT 1,
            unwell boolean NOT NULL DEFAULT false,
            seen_at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (job_id, worker)
        )"""
    )
    op.execute("ALTER TABLE pipeline_names ADD shipped boolean NOT NULL DEFAULT false")
    # The pipelines that 0.1.0 shipped. A name that points anywhere else was the operator's choice.
    op.execute(
        """UPDATE pipeline_names SET shipped = true FROM pipelines
        WHERE id = pipeline_id AND (name, digest) IN (
            ('default', 'ce1b7a67da2e4fbc8b0db0f9dff98981acc3a880a62903372592997733040269'),
            ('fast', 'ce550b4cae5138ec4e48af14bdfeab62fdc73dadecda879586052f2b5edb21e8'),
            ('accurate', 'f4c6305606e103a3ca781b316a1a9e2b996c450eb5420b1421cd36392499bd5a')
        )"""
    )
