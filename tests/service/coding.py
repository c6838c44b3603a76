"""A sample of the study in `support`, and coders who go by its posts' words."""


def draw(http, count, **more):
    new = {"name": "First", "n": count, "own": {"pride": "Being proud"}} | more
    assert http.post("/v1/jobs/1/samples?by=event", json=new).status_code == 201


def truth(text):
    return {"joy": "happy" in text, "pride": "love" in text, "sentiment": "neutral"}


def code(http, name, count):
    coder = http.post("/v1/samples/1/coders", json={"name": name}).json()["id"]
    work = http.get(f"/v1/coders/{coder}/posts").json()
    for number, text in enumerate(work["texts"][:count], 1):
        marks = {label: own for label, own in truth(text).items() if label in work["codebook"]}
        stored = http.put(f"/v1/coders/{coder}/posts/{number}", json={"marks": marks})
        assert stored.status_code == 204, stored.text
    return coder
