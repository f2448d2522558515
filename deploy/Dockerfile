# Build it in the repository's root, and run it in any workspace:
#
#   docker build -f deploy/Dockerfile -t signoff .
#   docker run -d --name signoff --init --restart unless-stopped --stop-timeout 20 \
#     -v "$PWD:/workspace" -p 127.0.0.1:4200:4200 signoff
#   docker exec signoff in-workspace signoff runs
#
# The keys come from the workspace's .env, and the ledger stays in its .signoff/.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/signoff \
    && /opt/signoff/bin/pip install --no-cache-dir -c /source/constraints.txt '/source[pdf,postgres]' \
    && install -m 755 /source/deploy/in-workspace /opt/signoff/bin/

FROM python:3.11-slim
COPY --from=build /opt/signoff /opt/signoff
# For compose.yaml's Prefect server, which has no workspace.
RUN useradd --create-home signoff && install -d -o signoff -m 700 /home/signoff/.prefect
ENV PATH=/opt/signoff/bin:$PATH \
    SIGNOFF_WORKSPACE=/workspace \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS=false \
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false
ENTRYPOINT ["in-workspace"]
CMD ["signoff", "serve", "--host", "0.0.0.0"]
