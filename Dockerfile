# Any Debian 13 image with Node.js 24 and npm on its PATH will do.
ARG BASE=node:24-trixie-slim

FROM ${BASE} AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Packing builds, and gives the image the same files as the npm package. Dawn comes built for five platforms.
RUN npm pack --loglevel=error \
  && mkdir /opt/hitstream \
  && tar -xzf hitstream-*.tgz -C /opt/hitstream --strip-components=1 --no-same-owner \
  && cp package-lock.json deploy/image/healthcheck.js /opt/hitstream/ \
  && cd /opt/hitstream \
  && npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
  && find node_modules/webgpu/dist -mindepth 1 -maxdepth 1 ! -name "linux-$(node -p process.arch)" -exec rm -r {} + \
  && chmod -R a+rX . \
  && chmod a+x dist/src/cli/main.js

FROM ${BASE}
# NVIDIA's runtime mounts the driver, but not the Vulkan loader or the X and EGL libraries that the driver opens.
# libegl1 is only unpacked: installing it would bring all of Mesa and LLVM. git is for `hitstream scan --git`.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git libglvnd0 libvulkan1 libx11-6 libxext6 tini \
  && cd /tmp \
  && apt-get download libegl1 \
  && dpkg-deb -x libegl1_*.deb / \
  && ldconfig \
  && apt-get clean \
  && rm -rf libegl1_*.deb /var/lib/apt/lists/* \
  && groupadd --gid 10001 hitstream \
  && useradd --uid 10001 --gid 10001 --home-dir /var/lib/hitstream --shell /usr/sbin/nologin hitstream \
  && install -d -o 10001 -g 10001 -m 0700 /var/lib/hitstream \
  && install -d -m 1777 /var/spool/hitstream \
  && ln -s /opt/hitstream/dist/src/cli/main.js /usr/local/bin/hitstream
# Not every setup of the runtime mounts the files that lead to the driver. Without a driver they are passed over.
COPY --chmod=644 deploy/image/nvidia-vulkan.json /etc/vulkan/icd.d/nvidia_icd.json
COPY --chmod=644 deploy/image/nvidia-egl.json /usr/share/glvnd/egl_vendor.d/10_nvidia.json
COPY --from=build /opt/hitstream /opt/hitstream

# Vulkan is part of `graphics`. Which GPUs are visible is left to whoever starts the container.
# GKE mounts the driver in /usr/local/nvidia, and leaves it to the image to look there.
# The data lies one folder down, since the top of a volume often belongs to root.
# By default V8 has four threads to optimise the code of all workers.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility \
  LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
  PATH=${PATH}:/usr/local/nvidia/bin \
  NODE_OPTIONS=--v8-pool-size=0 \
  HITSTREAM_HOST=0.0.0.0 \
  HITSTREAM_DATA_DIR=/var/lib/hitstream/data \
  HITSTREAM_SPOOL_DIR=/var/spool/hitstream
USER 10001:10001
WORKDIR /var/lib/hitstream
VOLUME /var/lib/hitstream
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m CMD ["node", "/opt/hitstream/healthcheck.js"]
# Process 1 ignores the signals that it has no handler for, so tini takes that place.
ENTRYPOINT ["tini", "--", "hitstream"]
CMD ["serve"]
