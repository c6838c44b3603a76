"""The web page in real browsers. A package, so that its tests can share one of each."""
