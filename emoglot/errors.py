"""Expected failures. The CLI and the API each translate them in one place."""


class EmoglotError(Exception):
    """A failure whose message tells the user what went wrong, where, and what to do."""


class InputError(EmoglotError):
    """A file or an option that cannot be used as given."""


class ModelError(EmoglotError):
    """A pipeline that cannot be found, loaded or run."""


class MachineError(ModelError):
    """A model that fails because of the machine, whichever post it is given."""


class NotFoundError(EmoglotError):
    """A corpus, job, pipeline or schedule that does not exist, or is someone else's."""


class ConflictError(EmoglotError):
    """A request that the present state does not allow."""


class ServiceError(EmoglotError):
    """A server that cannot be started or reached."""


# The API answers with these, and the client raises them again.
HTTP_STATUSES: dict[type[EmoglotError], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    InputError: 422,
    ServiceError: 503,
}
