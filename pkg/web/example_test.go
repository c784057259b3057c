package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"example.com/orderflow/pkg/web"
)

// A handler returns its refusal, which goes out as problem details.
func ExampleRefuse() {
	handler := web.Handle(func(http.ResponseWriter, *http.Request) error {
		problem := web.Refuse(http.StatusConflict, "The invoice is paid.")
		problem.Extensions = map[string]any{"state": "paid"}
		return problem
	})
	answer := httptest.NewRecorder()
	handler(answer, httptest.NewRequest(http.MethodDelete, "/invoices/1", nil))
	fmt.Print(answer.Body)
	// Output: {"type":"about:blank","title":"Conflict","status":409,"detail":"The invoice is paid.","state":"paid"}
}

// A list fetches one row more than the limit, to learn whether another page follows.
func ExampleNewPage() {
	handler := web.JSON(func(r *http.Request) (web.Page[string], error) {
		paging, err := web.ReadPaging(r, 0, web.ParseInt)
		if err != nil {
			return web.Page[string]{}, err
		}
		var rows []int64 // SELECT id FROM invoices WHERE id > $cursor ORDER BY id LIMIT $fetch
		for i := range int64(paging.Fetch()) {
			rows = append(rows, paging.Cursor+1+i)
		}
		return web.NewPage(paging, rows, func(id int64) (string, int64) { return fmt.Sprint("A-", id), id }), nil
	})
	answer := httptest.NewRecorder()
	handler(answer, httptest.NewRequest(http.MethodGet, "/invoices?limit=2&cursor=5", nil))
	fmt.Print(answer.Body)
	// Output: {"items":["A-6","A-7"],"next_cursor":"7"}
}
