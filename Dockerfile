# Untested: this file has not been built.
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

# Python is there for the SAM transform.
FROM python:3.12-slim-bookworm
RUN pip install --no-cache-dir aws-sam-translator==1.115.0
# A new volume at /data takes this directory's owner.
RUN useradd --create-home cumulog && install --directory --owner cumulog --mode 700 /data
COPY --from=build /usr/local/bin/cumulog /usr/local/bin/
USER cumulog
WORKDIR /home/cumulog
ENV CUMULOG_HOST=0.0.0.0
EXPOSE 4566
ENTRYPOINT ["cumulog"]
