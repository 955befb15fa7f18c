# upres's image with Dask and upres-farm added. The tests do not build this file.
#
#     docker build -t upres . && docker build -t my-upres-farm farm

FROM upres
COPY . /tmp/farm
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && python3 -m venv /opt/farm \
    && /opt/farm/bin/pip install --no-cache-dir /tmp/farm \
    && rm -rf /tmp/farm /var/lib/apt/lists/*
ENV PATH=/opt/farm/bin:$PATH
ENTRYPOINT ["upres-farm"]
