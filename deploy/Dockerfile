# One image for every service. BASE needs Python 3.11 with venv, and glibc 2.36 or later.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS libraries
# Extras of pyproject.toml, with spaces between: ros2, dlib, plot.
ARG EXTRAS=""
ENV PATH=/opt/headcue/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY deploy/offline /offline
COPY pyproject.toml ./
COPY deploy/constraints.txt deploy/requirements.py deploy/
RUN python3 -m venv /opt/headcue/venv \
    && if ls /offline/*.whl >/dev/null 2>&1; then \
        printf '[global]\nno-index = true\nfind-links = /offline\n' >/etc/pip.conf; fi \
    && pip install --quiet --constraint deploy/constraints.txt \
        $(python deploy/requirements.py $EXTRAS)

FROM libraries AS build
COPY README.md LICENSE NOTICE ./
COPY proto proto
COPY shared shared
COPY services services
COPY tools tools
COPY deploy/bake.py deploy/
ENV HEADCUE_POSE__MODELS_DIR=/opt/headcue/networks NUMBA_CACHE_DIR=/opt/headcue/kernels
RUN pip install --quiet --no-deps --no-build-isolation . \
    && mkdir /opt/headcue/networks \
    && find /offline -name '*.tflite' -exec cp {} /opt/headcue/networks \; \
    && python deploy/bake.py \
    && cat /proc/sys/kernel/random/uuid >/opt/headcue/build-id \
    && chmod -R a+rX /opt/headcue/networks /opt/headcue/kernels

FROM ${BASE}
COPY --from=build /opt/headcue /opt/headcue
COPY deploy/entrypoint.sh /opt/headcue/
RUN install -d -m 1777 /cache /state /output
ENV PATH=/opt/headcue/venv/bin:$PATH \
    HOME=/tmp \
    XDG_STATE_HOME=/state \
    HEADCUE_POSE__MODELS_DIR=/opt/headcue/networks \
    HEADCUE_PANORAMA__FOLDER=/output/panoramas
VOLUME /cache
WORKDIR /output
USER 1000:1000
ENTRYPOINT ["sh", "/opt/headcue/entrypoint.sh"]
CMD ["--help"]
