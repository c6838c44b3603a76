from fastapi import APIRouter

from emoglot_api.access import Who
from emoglot_db.tokens import Caller

router = APIRouter(tags=["account"])


@router.get("/me")
def show_caller(who: Who) -> Caller:
    """Whose token this is."""
    return who
