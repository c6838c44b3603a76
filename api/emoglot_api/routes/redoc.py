"""`/redoc`, without the logo that its script fetches from its makers' site."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_redoc_html

_LOGO = b"https://cdn.redoc.ly/redoc/logo-mini.svg"

router = APIRouter(include_in_schema=False)


@router.get("/redoc")
def redoc_page(request: Request) -> Response:
    root = request.scope.get("root_path", "")
    return get_redoc_html(
        openapi_url=f"{root}/openapi.json",
        title="emoglot",
        redoc_js_url=f"{root}/redoc.js",
        redoc_favicon_url=f"{root}/web/icon.svg",
        with_google_fonts=False,
    )


@router.get("/redoc.js")
def redoc_script() -> Response:
    script = files("fastapi_offline").joinpath("static/redoc.standalone.js").read_bytes()
    return Response(script.replace(_LOGO, b"data:,"), media_type="text/javascript")
