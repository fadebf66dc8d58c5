name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Build
        run: |
          homepage="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          packaging/build.sh dist "$homepage" "$homepage/releases/download/$GITHUB_REF_NAME"
      - name: Check that the tag names the version
        run: test -f "dist/memwell-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Publish
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
