package ingest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// maxLine bounds a line. A longer one counts as broken.
const maxLine = 256 << 20

// A lineReader reads files line by line, one at a time, in the same buffers.
type lineReader struct {
	buf  *bufio.Reader
	long []byte // a line that does not fit buf
	zstd *zstd.Decoder
}

func newLineReader(size int) *lineReader {
	return &lineReader{buf: bufio.NewReaderSize(nil, size)}
}

// each calls fn, until it returns false, with each line that is not blank. The
// line is valid only during the call, and is nil if it was too long.
func (r *lineReader) each(ctx context.Context, path string, fn func(line []byte) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	r.buf.Reset(f)
	if compressed(path) {
		if r.zstd == nil {
			// With no concurrency it starts no goroutine, and needs no Close.
			if r.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
				return err
			}
		}
		if err := r.zstd.Reset(f); err != nil {
			return err
		}
		r.buf.Reset(r.zstd)
	}
	for ctx.Err() == nil {
		line, tooLong, err := r.next()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if (len(line) > 0 || tooLong) && !fn(line) || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *lineReader) next() (line []byte, tooLong bool, err error) {
	line, err = r.buf.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, false, err
	}
	r.long = append(r.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = r.buf.ReadSlice('\n')
		if tooLong = tooLong || len(r.long)+len(line) > maxLine; !tooLong {
			r.long = append(r.long, line...)
		}
	}
	if tooLong {
		return nil, true, err
	}
	return r.long, false, err
}

func compressed(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".zst") }
