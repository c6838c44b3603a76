# The three worker pools. Build from the repository's root.
FROM python:3.15-slim
# cpu, or a CUDA build such as cu130
ARG TORCH=cpu
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH" /source
RUN useradd --create-home --uid 1000 emoglot && install -d -o emoglot /cache
USER emoglot
ENV EMOGLOT_CACHE=/cache/emoglot HF_HOME=/cache/huggingface
CMD ["emoglot", "worker", "embed"]
