ARG BASE=docker.io/library/node:24-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
# Without --ignore-scripts, `prepare` would compile before the sources are here.
RUN npm ci --ignore-scripts
COPY . .
# Packing builds, and keeps only the files that run.
RUN npm pack && tar -xzf lastword-*.tgz

FROM ${BASE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts

FROM ${BASE}
ENV NODE_ENV=production
COPY --from=dependencies /app/node_modules /app/node_modules
COPY --from=build /app/package /app
# A lastword.yaml that is mounted here is read without a flag.
WORKDIR /etc/lastword
# The base image's `node` user, by number so that Kubernetes can check runAsNonRoot.
USER 1000:1000
EXPOSE 5278
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s \
  CMD ["node", "-e", "http.get('http://127.0.0.1:5278/health', (r) => process.exit(r.statusCode === 200 ? 0 : 1))"]
# No shell and no npm in between: the daemon is process 1 and gets SIGTERM itself.
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
# This address needs a token: LASTWORD_TOKEN, or token_file in the config.
CMD ["serve", "--host", "0.0.0.0"]
