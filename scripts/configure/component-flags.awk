# Turns components.txt into flags for FFmpeg's configure, one a line.

function flush() {
    if (names != "")
        print flag "=" names
    names = ""
}

/^#/ { next }

/^only / {
    flush()
    print "--disable-" $2 "s"
    flag = "--enable-" $2
    next
}

/^without / {
    flush()
    flag = "--disable-" $2
    next
}

{
    for (i = 1; i <= NF; i++)
        names = names (names == "" ? "" : ",") $i
}

END { flush() }
