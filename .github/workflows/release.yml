# A tag such as v0.1.0 builds everything and drafts a release. A run by hand builds the same, and publishes nothing.
# Images are pushed only if the repository has the variables REGISTRY (HOST/NAMESPACE) and REGISTRY_USER, and the
# secret REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  REGISTRY: ${{ vars.REGISTRY }}
  REGISTRY_USER: ${{ vars.REGISTRY_USER }}

jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      number: ${{ steps.read.outputs.number }}
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - id: read
        name: Read the version
        run: |
          number=$(sed -n 's/^project(glovebox VERSION \([^ ]*\).*/\1/p' CMakeLists.txt)
          if [ "$GITHUB_EVENT_NAME" = push ] && [ "$GITHUB_REF_NAME" != "v$number" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but CMakeLists.txt has $number. Change one of them."
            exit 1
          fi
          echo "number=$number" >>"$GITHUB_OUTPUT"

  # Each architecture has its own runner, as a compiler under emulation takes hours.
  images:
    needs: version
    strategy:
      matrix:
        architecture: [amd64, arm64]
    runs-on: ${{ matrix.architecture == 'arm64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 45
    env:
      IMAGE_TAG: ${{ needs.version.outputs.number }}-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - name: Build and start
        run: docker compose up --detach --wait gateway
      - name: Run the sample
        run: |
          docker compose exec -T --env HOME=/tmp gateway sh -ec '
            glovebox login http://127.0.0.1:8787 </data/owner_key
            glovebox run "fill Name with \"Ada\" and click Submit" --url demo.glovebox.internal'
      - name: Show the log
        if: failure()
        run: docker compose logs
      - name: Push
        if: github.event_name == 'push' && vars.REGISTRY != ''
        env:
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          for image in glovebox-gateway glovebox-sandbox; do
            docker tag "$image:$IMAGE_TAG" "$REGISTRY/$image:$IMAGE_TAG"
            docker push "$REGISTRY/$image:$IMAGE_TAG"
          done

  debian:
    needs: version
    strategy:
      matrix:
        architecture: [amd64, arm64]
        release: [bookworm, trixie]
    runs-on: ${{ matrix.architecture == 'arm64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    container: debian:${{ matrix.release }}-slim
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - name: Build and install
        run: |
          package=$(scripts/build-deb)
          DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$package"
          glovebox --version
      - uses: actions/upload-artifact@v7
        with:
          name: release-${{ matrix.release }}-${{ matrix.architecture }}
          path: build/release/*.deb
          if-no-files-found: error

  clients:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - name: Pack the extension and the clients
        env:
          VERSION: ${{ needs.version.outputs.number }}
        run: |
          scripts/pack-extension "build/clients/glovebox-extension-$VERSION.zip"
          pipx run build --outdir build/clients sdk/python
          npm pack --pack-destination build/clients
      - uses: actions/upload-artifact@v7
        with:
          name: release-clients
          path: build/clients/*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [version, images, debian, clients]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      VERSION: ${{ needs.version.outputs.number }}
    steps:
      - name: Join the architectures under one tag
        if: vars.REGISTRY != ''
        env:
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          for image in "$REGISTRY"/glovebox-{gateway,sandbox}:"$VERSION"; do
            docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          done
      - uses: actions/download-artifact@v8
        with:
          pattern: release-*
          merge-multiple: true
          path: files
      - name: Draft the release
        working-directory: files
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          files=(*)
          sha256sum "${files[@]}" >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes "${files[@]}" SHA256SUMS
