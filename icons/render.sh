#!/bin/sh
# Renders every icon from the SVG sources. Needs rsvg-convert, ImageMagick and Python 3.
set -eu
cd "$(dirname "$0")"

render() { rsvg-convert --width "$2" --height "$2" "$1" | convert - -strip "PNG32:$3"; }

for size in 32 128 256 512; do render icon.svg "$size" "${size}x${size}.png"; done
cp 512x512.png icon.png
for state in idle pending paused; do render "tray-$state.svg" 64 "tray-$state.png"; done
convert 256x256.png -define icon:auto-resize=32,16,24,48,64,256 icon.ico

# An icns file is a list of PNGs, each behind its type and length.
python3 - <<'PYTHON'
from pathlib import Path

def chunk(kind: bytes, data: bytes) -> bytes:
    return kind + (len(data) + 8).to_bytes(4, "big") + data

sizes = {b"ic11": 32, b"ic07": 128, b"ic08": 256, b"ic09": 512}
images = [chunk(kind, Path(f"{size}x{size}.png").read_bytes()) for kind, size in sizes.items()]
Path("icon.icns").write_bytes(chunk(b"icns", b"".join(images)))
PYTHON
