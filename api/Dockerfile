# The API, Flower, beat, the dispatcher, the courier and migrations. Build from the repository's root.
FROM python:3.15-slim
# For group names in PDF and PNG figures.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --excludes /source/api/excludes.txt /source
RUN useradd --create-home --uid 1000 emoglot
USER emoglot
CMD ["emoglot", "api", "--host", "0.0.0.0"]
