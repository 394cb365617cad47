#!/bin/sh
# Draws standard input in large letters.
set -eu

fail() {
	printf 'big_text: %s\n' "$1" >&2
	exit 1
}

usage='usage: sh big_text.sh [-f FONT] [-w WIDTH] < TEXT'
font=standard
width=80
while getopts :f:w: option; do
	case $option in
	f) font=$OPTARG ;;
	w) width=$OPTARG ;;
	*) fail "$usage" ;;
	esac
done
[ "$OPTIND" -gt $# ] || fail "$usage"

case $width in
[1-9][0-9] | [1-9][0-9][0-9]) ;;
*) fail 'the width must be from 10 to 999' ;;
esac
case $font in
'' | *[!A-Za-z0-9_-]*) fail 'the font must be a name, such as slant' ;;
esac
command -v figlet >/dev/null ||
	fail 'figlet is not installed; try "apt install figlet" or "brew install figlet"'

export LC_ALL=C
text=$(tr -d '\r')
case $text in
*[![:print:][:space:]]*) fail 'the text must be printable ASCII, since figlet drops or garbles the rest' ;;
*[![:space:]]*) ;;
*) fail 'there is no text on standard input' ;;
esac
printf '%s\n' "$text" | figlet -f "$font" -w "$width"
