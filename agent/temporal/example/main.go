// Example is a worker, and a client for it. Start as many workers as you like,
// and kill them when you like.
//
//	example [-model PROVIDER/NAME] worker
//	example [-tenant NAME] send SESSION TEXT
//	example [-tenant NAME] approve|reject|resume|cancel|status SESSION
//
// DATABASE_URL names a PostgreSQL database, and TEMPORAL_ADDRESS the server if
// it is not at localhost:7233. Without -model, the model is scripted.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/temporal"
	"github.com/hardy/hardy/logjson/postgres"
)

const taskQueue = "hardy-example"

var errUsage = errors.New("usage: example [flags] worker | send SESSION TEXT | approve|reject|resume|cancel|status SESSION")

func main() {
	model := flag.String("model", "", "the worker's model, as `PROVIDER/NAME`; the default is scripted")
	tenant := flag.String("tenant", "acme", "whose session it is: acme or bolt")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, *model, *tenant, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "example:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, model, tenant string, args []string) error {
	serving := len(args) == 1 && args[0] == "worker"
	if !serving && len(args) < 2 {
		return errUsage
	}
	url := os.Getenv("DATABASE_URL")
	if url == "" {
		return errors.New("set DATABASE_URL to a PostgreSQL database")
	}
	db, err := sql.Open("pgx", url)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(20)
	db.SetMaxIdleConns(20)
	store, err := postgres.New(ctx, db)
	if err != nil {
		return err
	}
	conn, err := client.DialContext(ctx, client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS"), Logger: log.NewStructuredLogger(slog.Default())})
	if err != nil {
		return fmt.Errorf("temporal: %w", err)
	}
	defer conn.Close()
	if serving {
		return serve(ctx, conn, store, model)
	}

	sessions := &temporal.Client{Temporal: conn, TaskQueue: taskQueue, Store: store}
	session, err := sessions.Open(ctx, args[1], &agent.Options{Meta: map[string]string{"tenant": tenant}})
	if err != nil {
		return err
	}
	return command(ctx, session, args[0], args[2:])
}
