// Command idp is an identity provider for tests. It is a module of its own, which keeps mockoidc out of the services'.
//
// Its arguments are an address, and then an email:group for each login that it is to grant, in that order.
package main

import (
	"log"
	"net"
	"os"
	"strings"

	"github.com/oauth2-proxy/mockoidc"
)

func main() {
	provider, err := mockoidc.NewServer(nil)
	if err != nil {
		log.Fatal(err)
	}
	provider.ClientID, provider.ClientSecret = "console", "console-secret"
	for _, login := range os.Args[2:] {
		email, group, _ := strings.Cut(login, ":")
		provider.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: []string{group}})
	}
	listener, err := net.Listen("tcp", os.Args[1])
	if err == nil {
		err = provider.Start(listener, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
	select {}
}
