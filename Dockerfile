ARG BASE=python:3.11-slim

FROM ${BASE} AS build
# The variable is for a BASE whose Python is the distribution's.
RUN PIP_BREAK_SYSTEM_PACKAGES=1 pip install --no-cache-dir uv==0.13.15
# Bytecode is compiled now, because the root file system is read-only later.
ENV UV_PROJECT_ENVIRONMENT=/opt/veneer UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
WORKDIR /src

# Dependencies first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project

COPY README.md LICENSE NOTICE ./
COPY veneer veneer
COPY webhook webhook
COPY certs certs
RUN uv sync --frozen --no-dev --no-editable
# Half of the environment is Kubernetes's typed and asyncio clients. Veneer makes plain calls, and loads neither.
RUN cd /opt/veneer/lib/*/site-packages/kubernetes && rm -r aio client/api client/models/v* client/models/__pycache__/v*

FROM ${BASE}
LABEL org.opencontainers.image.title=veneer org.opencontainers.image.version=0.2.0 org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /opt/veneer /opt/veneer
ENV PATH=/opt/veneer/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["veneer"]
CMD ["--help"]
