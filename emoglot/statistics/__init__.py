"""From labelled posts to findings. `study.Study` is the way in. Nothing here draws."""
