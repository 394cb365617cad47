package postgres_test

import (
	"context"
	"database/sql"
	"log"
	"os"

	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/postgres"
)

// The program imports a driver, here _ "github.com/jackc/pgx/v5/stdlib".
func Example() {
	ctx := context.Background()
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(20)
	db.SetMaxIdleConns(20)

	store, err := postgres.New(ctx, db)
	if err != nil {
		log.Fatal(err)
	}

	// Export a session, with its sub-agents, for the analyzer.
	if err := logjson.Copy(ctx, logjson.Dir("export"), store, "order-17"); err != nil {
		log.Fatal(err)
	}
}
