# From the checkout's root:
#   docker build -f docker/Dockerfile -t spare:0.1.0 .
#   docker build -f docker/Dockerfile -t spare:0.1.0-cuda --build-arg SPARE_CUDA=1 .

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
ARG SPARE_CUDA=0
ARG SPARE_REVISION=
ENV SPARE_CACHE_DIR=/opt/spare
WORKDIR /src
COPY . .
RUN docker/make_root.sh /image

FROM scratch
COPY --from=build /image /
# For a GPU's driver, which the container runtime mounts.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENV XDG_CACHE_HOME=/cache
USER 65532:65532
EXPOSE 50051 8080 9464
ENTRYPOINT ["/usr/local/bin/spare"]
CMD ["--help"]
