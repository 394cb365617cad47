// Refunds is a multi-tenant HTTP service around an agent that needs approval
// to refund an order. A run outlives the request that began it, a browser can
// drop its stream and take it up again, and a run that waits for a person
// survives a restart.
//
//	refunds [-addr 127.0.0.1:8080] [-dir FOLDER] [-model PROVIDER/NAME]
//
// With no -model it uses a scripted one. It believes the tenant and the user
// that a request names: a real service would take them from its login.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hardy/hardy/llm/connect"
	"github.com/hardy/hardy/logjson"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "the `address` to listen on")
	dir := flag.String("dir", ".session_logs", "the `folder` of the session logs")
	name := flag.String("model", "", "the model, as `PROVIDER/NAME`; the default is scripted")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	model := scripted()
	if *name != "" {
		var err error
		if model, err = connect.Open(ctx, *name, nil); err != nil {
			log.Fatal(err)
		}
	}
	svc := newService(ctx, newRunner(model, logjson.Dir(*dir), func(tenant, key string, r refund) {
		log.Printf("tenant %q refunds %d cents on order %q (idempotency key %s)", tenant, r.Cents, r.Order, key)
	}))
	svc.resume()
	server := &http.Server{Addr: *addr, Handler: svc.handler(), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	log.Printf("open http://%s (model %s)", *addr, model.Info())
	if err := server.ListenAndServe(); ctx.Err() == nil {
		log.Fatal(err)
	}
	svc.runs.Wait()
}
