"""The web page. It is static, and calls the same routes as any client."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

FOLDER = Path(__file__).parent.parent / "web"
# Reports have inline styles and figures, and are shown in a frame that inherits this policy.
_POLICY = (
    "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> FileResponse:
    return FileResponse(FOLDER / "index.html", headers={"Content-Security-Policy": _POLICY})
