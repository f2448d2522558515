# Build from the repository's root: docker build -f deploy/Dockerfile -t signoff .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/signoff \
    && /opt/signoff/bin/pip install --no-cache-dir -c /source/constraints.txt '/source[postgres]'

FROM python:3.11-slim
COPY --from=build /opt/signoff /opt/signoff
RUN useradd --create-home signoff \
    && install -d -o signoff -m 700 /workspace /workspace/.signoff /workspace/out /home/signoff/.prefect
ENV PATH=/opt/signoff/bin:$PATH \
    SIGNOFF_WORKSPACE=/workspace \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS=false \
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false
USER signoff
WORKDIR /workspace

# Each worker carries its own copy of the workspace. Secrets come from the environment.
COPY --chown=signoff deployments deployments
COPY --chown=signoff rubrics rubrics
CMD ["signoff", "serve"]
