package site

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"
)

// download is the body of a response, with the ETag that names it.
type download struct {
	body []byte
	etag string
}

func newDownload(body []byte) download {
	return download{body, fmt.Sprintf(`"%x"`, sha256.Sum256(body))}
}

// serveGzipped serves a file of the wasm client, with gzip if the browser accepts it. It prepares each form once.
// The ETag spares a reloaded page the download, so that its player is back before the seat is lost.
func serveGzipped(dir fs.FS, name, contentType string) http.HandlerFunc {
	plain := sync.OnceValues(func() (download, error) {
		data, err := fs.ReadFile(dir, name)
		return newDownload(data), err
	})
	gzipped := sync.OnceValues(func() (download, error) {
		data, err := fs.ReadFile(dir, name)
		var packed bytes.Buffer
		zw, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = zw.Write(data) // a buffer cannot fail
		_ = zw.Close()
		return newDownload(packed.Bytes()), err
	})
	return func(w http.ResponseWriter, r *http.Request) {
		read, acceptsGzip := plain, strings.Contains(r.Header.Get("Accept-Encoding"), "gzip")
		if acceptsGzip {
			read = gzipped
		}
		file, err := read()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Vary", "Accept-Encoding")
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", file.etag)
		if acceptsGzip {
			w.Header().Set("Content-Encoding", "gzip")
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(file.body))
	}
}
