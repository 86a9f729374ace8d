#!/usr/bin/env bash
# The Action's first step. It installs release $VERSION from $DOWNLOAD_URL, and sets PATH and TFRUNNER_HOME for the later steps.
set -euo pipefail

fail() {
	echo "::error title=tfrunner::$1"
	exit 1
}

if [ "$VERSION" = latest ]; then
	release=$DOWNLOAD_URL/latest/download
elif [[ $VERSION =~ ^v?([0-9]+\.[0-9]+\.[0-9]+[-+.[:alnum:]]*)$ ]]; then
	release=$DOWNLOAD_URL/download/v${BASH_REMATCH[1]}
else
	fail "Set the input version to a release such as v1.2.3, or to latest. It is needed unless 'uses' names a release's tag."
fi

case $RUNNER_ARCH in
X64) arch=amd64 ;;
ARM64) arch=arm64 ;;
*) fail "There is no build for $RUNNER_ARCH." ;;
esac
case $RUNNER_OS in
Linux) archive=tfrunner_linux_$arch.tar.gz ;;
macOS) archive=tfrunner_darwin_$arch.tar.gz ;;
Windows) archive=tfrunner_windows_$arch.zip ;;
*) fail "There is no build for $RUNNER_OS." ;;
esac

# Not RUNNER_TEMP: the runner empties that after each job, and would lose a sandbox that the sweep could not destroy.
home=${TFRUNNER_HOME:-$HOME/.cache/tfrunner}
mkdir -p "$home"
home=$(cd "$home" && pwd)

bin=$(mktemp -d "$RUNNER_TEMP/tfrunner.XXXXXX")
cd "$bin"
for file in "$archive" SHA256SUMS; do
	curl --fail --silent --show-error --location --retry 3 --output "$file" "$release/$file" || fail "Cannot download $file of release $VERSION."
done
if [ "$RUNNER_OS" = macOS ]; then
	actual=$(shasum -a 256 <"$archive")
else
	actual=$(sha256sum <"$archive")
fi
grep -qxF "${actual%% *}  $archive" SHA256SUMS || fail "$archive does not match its checksum in SHA256SUMS."

if [ "$RUNNER_OS" = Windows ]; then
	unzip -q "$archive"
	bin=$(cygpath -m "$bin") home=$(cygpath -m "$home")
else
	tar -xzf "$archive"
fi
./tfrunner version

echo "$bin" >>"$GITHUB_PATH"
echo "TFRUNNER_HOME=$home" >>"$GITHUB_ENV"
echo "home=$home" >>"$GITHUB_OUTPUT"
