package metrics_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/metrics"
)

func ExampleHandler() {
	l, err := lobby.New(nil, lobby.Game{Rules: ecs.NewGame("arena")})
	if err != nil {
		log.Fatal(err)
	}
	defer l.Close()
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics.Handler(l))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	fmt.Println(regexp.MustCompile(`oyako_rooms{.*`).FindString(page.Body.String()))
	// Output: oyako_rooms{game="arena"} 0
}
