package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"tiffin/internal/archive"
	"tiffin/internal/backup"
	"tiffin/internal/journal"
)

// storeFlags replace embedded stores with real ones.
type storeFlags struct {
	Postgres string   `env:"TIFFIN_POSTGRES" group:"Cluster" placeholder:"URL" help:"PostgreSQL, for orders and shifts. A cluster needs this, --redis and --kafka."`
	Redis    string   `env:"TIFFIN_REDIS" group:"Cluster" placeholder:"URL" help:"Redis or Redis Cluster, for the live index."`
	Kafka    []string `env:"TIFFIN_KAFKA" group:"Cluster" placeholder:"HOST:PORT" help:"Kafka, for the journal."`
	Roles    []string `env:"TIFFIN_ROLES" group:"Cluster" enum:"gateway,orders,dispatch,archive" default:"gateway,orders,dispatch,archive" help:"What this node does besides serving the API."`

	KafkaTLS        bool          `env:"TIFFIN_KAFKA_TLS" group:"Kafka" name:"kafka-tls" help:"Connect over TLS."`
	KafkaCA         string        `env:"TIFFIN_KAFKA_CA" group:"Kafka" name:"kafka-ca" placeholder:"FILE" help:"Connect over TLS, and trust this authority."`
	KafkaSASL       string        `env:"TIFFIN_KAFKA_SASL" group:"Kafka" name:"kafka-sasl" enum:",plain,scram-sha-256,scram-sha-512" default:"" placeholder:"HOW" help:"plain, scram-sha-256 or scram-sha-512. The password is TIFFIN_KAFKA_PASSWORD."`
	KafkaUser       string        `env:"TIFFIN_KAFKA_USER" group:"Kafka" placeholder:"NAME" help:"For SASL."`
	KafkaPrefix     string        `env:"TIFFIN_KAFKA_PREFIX" group:"Kafka" placeholder:"TEXT" help:"Put before each topic's name, where deployments share a Kafka."`
	KafkaPartitions int32         `env:"TIFFIN_KAFKA_PARTITIONS" group:"Kafka" default:"8" help:"Partitions of rider-locations, if it has to be created."`
	KafkaKeep       time.Duration `env:"TIFFIN_KAFKA_KEEP" group:"Kafka" default:"24h" help:"How long fixes stay in Kafka for other systems, if they are archived by then."`

	Archive      archiveFlags  `embed:""`
	ArchiveEvery time.Duration `env:"TIFFIN_ARCHIVE_EVERY" hidden:"" default:"1m" help:"How often the journal is archived."`
	Retention    time.Duration `env:"TIFFIN_RETENTION" group:"Archive" placeholder:"TIME" help:"Delete fixes older than this, such as 90d, and at least 1d (default: never)."`
}

type archiveFlags struct {
	Place      string `env:"TIFFIN_ARCHIVE" group:"Archive" name:"archive" placeholder:"PLACE" help:"A folder or s3://BUCKET/PREFIX (default: PostgreSQL if that is used, or else archive in --data)."`
	S3Endpoint string `env:"TIFFIN_S3_ENDPOINT" group:"Archive" name:"s3-endpoint" placeholder:"URL" help:"An S3 server other than AWS."`
}

// open gives the archive's place, if that is not the database.
func (f archiveFlags) open(ctx context.Context, dir string) (archive.Files, error) {
	if strings.HasPrefix(f.Place, "s3://") {
		return archive.S3(ctx, f.Place, f.S3Endpoint)
	}
	return archive.Folder(cmp.Or(f.Place, filepath.Join(dir, backup.Archive)))
}

func (f *storeFlags) cluster() bool { return f.Postgres != "" && f.Redis != "" && len(f.Kafka) > 0 }

func (f *storeFlags) has(role string) bool { return slices.Contains(f.Roles, role) }

func (f *storeFlags) check() error {
	switch {
	case !f.cluster() && (!f.has("gateway") || !f.has("orders") || !f.has("archive")):
		return errors.New("--roles splits a cluster, which needs --postgres, --redis and --kafka")
	case strings.ContainsAny(strings.Join(f.Kafka, ""), "/@"):
		return errors.New("--kafka takes HOST:PORT,... and no URL; credentials go in --kafka-user and TIFFIN_KAFKA_PASSWORD")
	case (f.KafkaSASL == "") != (f.KafkaUser == ""):
		return errors.New("--kafka-sasl and --kafka-user go together")
	case f.KafkaPartitions < 1 || f.ArchiveEvery <= 0:
		return errors.New("--kafka-partitions and --archive-every must be above 0")
	case f.KafkaKeep < 0 || f.Retention < 0:
		return errors.New("--kafka-keep and --retention can't be negative")
	case f.Retention > 0 && f.Retention < day: // 6m, meant as months, would delete all history at once
		return errors.New("--retention must be at least 1d; m is minutes, so six months is 180d")
	}
	return nil
}

func (f *storeFlags) kafka() (journal.KafkaConfig, error) {
	config := journal.KafkaConfig{Seeds: f.Kafka, Prefix: f.KafkaPrefix, Partitions: f.KafkaPartitions, Keep: f.KafkaKeep}
	if f.Retention > 0 {
		config.Keep = min(config.Keep, f.Retention)
	}
	if f.KafkaTLS || f.KafkaCA != "" {
		config.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if f.KafkaCA != "" {
		pem, err := os.ReadFile(f.KafkaCA)
		if config.TLS.RootCAs = x509.NewCertPool(); !config.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return config, errors.Join(fmt.Errorf("--kafka-ca: no PEM certificate could be read from %s", f.KafkaCA), err)
		}
	}
	switch password := os.Getenv("TIFFIN_KAFKA_PASSWORD"); f.KafkaSASL {
	case "plain":
		config.SASL = plain.Auth{User: f.KafkaUser, Pass: password}.AsMechanism()
	case "scram-sha-256":
		config.SASL = scram.Auth{User: f.KafkaUser, Pass: password}.AsSha256Mechanism()
	case "scram-sha-512":
		config.SASL = scram.Auth{User: f.KafkaUser, Pass: password}.AsSha512Mechanism()
	}
	return config, nil
}
