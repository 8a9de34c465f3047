package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/backup"
)

// identityFlags are shared by the commands that sign or verify tokens.
type identityFlags struct {
	Data     string `env:"TIFFIN_DATA" default:"tiffin-data" placeholder:"DIR" help:"Folder of the embedded stores, and of the secret that is generated unless TIFFIN_SECRET is set (default: ${default})."`
	Issuer   string `env:"TIFFIN_ISSUER" placeholder:"ISS" help:"The iss that every token must have."`
	Audience string `env:"TIFFIN_AUDIENCE" placeholder:"AUD" help:"An aud that every token must have."`
}

// tokens takes the secret from the environment only: a flag would show it to every user of the machine.
func (f identityFlags) tokens() (auth.Tokens, error) {
	secret, err := auth.LoadSecret(os.Getenv("TIFFIN_SECRET"), f.Data)
	return auth.Tokens{Secret: secret, Issuer: f.Issuer, Audience: f.Audience}, err
}

type tokenCmd struct {
	Role     auth.Role     `required:"" enum:"rider,customer,restaurant,agent,service" help:"One of ${enum}."`
	ID       string        `required:"" placeholder:"ID" help:"Whom the token names."`
	TTL      time.Duration `default:"12h" help:"How long it is good for, such as 90d."`
	Identity identityFlags `embed:""`
}

func (c tokenCmd) Run() error {
	if c.TTL <= 0 {
		return errors.New("--ttl must be above 0")
	}
	fresh := os.Getenv("TIFFIN_SECRET") == "" && !holds(c.Identity.Data, backup.Secret)
	tokens, err := c.Identity.tokens()
	if err != nil {
		return err
	}
	if out, err := os.Stderr.Stat(); fresh && err == nil && out.Mode()&os.ModeCharDevice != 0 { // a script gets only the token
		fmt.Fprintf(os.Stderr, "Made a new secret in %s. A server with another --data, or with TIFFIN_SECRET, will refuse this token.\n", c.Identity.Data)
	}
	token, err := tokens.Sign(auth.Identity{Role: c.Role, ID: c.ID, Expires: time.Now().Add(c.TTL)})
	if err == nil {
		_, err = fmt.Println(token)
	}
	return err
}
