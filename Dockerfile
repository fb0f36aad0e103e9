# Any Debian image with Python 3.11 or later, and its venv module, will do.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
# More packages for the bots, such as "numba scikit-learn".
ARG BOT_PACKAGES=""
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# The dependencies come first, so that a change to the code does not install them again.
COPY pyproject.toml ./
RUN python3 -m venv /opt/arena \
    && python3 -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; print(*project['dependencies'], *project['optional-dependencies']['cluster'], sep='\n')" >requirements.txt \
    && /opt/arena/bin/pip install --quiet --requirement requirements.txt ${BOT_PACKAGES}
COPY . ./
RUN /opt/arena/bin/pip install --quiet --no-deps .

FROM ${BASE_IMAGE}
# Debian's packages for bots in other languages, such as "gcc libc6-dev g++ nodejs rustc".
ARG TOOLCHAINS=""
# The official images ship no bytecode, and a bot in its read-only sandbox cannot cache any.
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends bubblewrap tini ${TOOLCHAINS} \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m compileall -qq -x '/(test|tests|lib2to3|site-packages)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && useradd --uid 10001 --home-dir /data arena \
    && install --directory --owner arena --group arena --mode 700 /data
COPY --from=build /opt/arena /opt/arena
ENV PATH=/opt/arena/bin:$PATH
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 50051 8080
# Under TLS the page speaks only HTTPS, with a certificate that does not name this address.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD for scheme in http https; do \
        no_proxy='*' python3 -c 'import ssl, sys, urllib.request as web; web.urlopen(sys.argv[1], context=ssl._create_unverified_context())' \
            "$scheme://127.0.0.1:${ARENA_HEALTH_PORT:-8080}/health" && exit 0; \
    done; exit 1
# Each sandbox that is killed leaves an orphan, which the first process has to collect.
ENTRYPOINT ["tini", "--", "arena"]
CMD ["serve", "--store", "/data", "--listen", "0.0.0.0:50051", "--web", "0.0.0.0:8080"]
