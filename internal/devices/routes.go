package devices

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
)

// An Enrolment is a new device, with what is shown only once.
type Enrolment struct {
	Device
	Credential string  `json:"credential" doc:"Stands where a token would, to send fixes."`
	Setups     []Setup `json:"setups" nullable:"false"`
	Warning    string  `json:"warning,omitempty" doc:"Why a phone may not be able to use the links safely, or at all."`
}

// Devices are a rider's, newest first.
type Devices struct {
	Devices []Device `json:"devices" nullable:"false"`
}

type enrolInput struct {
	ID   api.ID `path:"id"`
	Body *struct {
		Name string `json:"name,omitempty" maxLength:"100" pattern:"^\\P{Cc}*$" patternDescription:"one line of text" doc:"To tell a rider's phones apart."`
	}
}

type deviceInput struct {
	ID     api.ID `path:"id"`
	Device api.ID `path:"device" doc:"The device's id, or its credential."`
}

// Resolve puts a device's id in place of its credential, which is all that one has of a link that leaked. That is
// before the audit trail sees the call.
func (in *deviceInput) Resolve(huma.Context) []error {
	if auth.IsDevice(string(in.Device)) {
		id, _ := digest(string(in.Device))
		in.Device = api.ID(id)
	}
	return nil
}

// Serve lets a take credentials, and adds the routes that manage them. Those are for staff alone: a rider's token must
// not be able to make something that outlives it.
func (r *Registry) Serve(a *api.API, at Addresses) {
	const path, promise = "/v1/riders/{id}/devices", "Once it returns, no node takes another fix with the credential."
	a.Devices = r.Verify
	a.Route(huma.Operation{
		OperationID: "enroll-device", Method: http.MethodPost, Path: path, DefaultStatus: http.StatusCreated,
		Summary: "Make a device credential, with the links and QR codes that set up stock apps",
	}, api.Staff, func(ctx context.Context, _ auth.Identity, in *enrolInput) (_ *api.Answer[Enrolment], err error) {
		e := Enrolment{Warning: at.warning()}
		if in.Body != nil {
			e.Name = in.Body.Name
		}
		if e.Device, e.Credential, err = r.create(ctx, string(in.ID), e.Name); err == nil {
			e.Setups, err = at.setups(e.Rider, e.Credential)
		}
		return &api.Answer[Enrolment]{Body: e}, err
	})
	a.Route(huma.Operation{
		OperationID: "list-devices", Method: http.MethodGet, Path: path, Summary: "A rider's devices, revoked ones too",
	}, api.Staff, r.getDevices)
	a.Route(huma.Operation{
		OperationID: "revoke-devices", Method: http.MethodDelete, Path: path, Summary: "Revoke all of a rider's devices", Description: promise,
	}, api.Staff, func(ctx context.Context, who auth.Identity, in *api.Path) (*api.Answer[Devices], error) {
		if err := r.revoke(ctx, string(in.ID), ""); err != nil {
			return nil, err
		}
		return r.getDevices(ctx, who, in)
	})
	a.Route(huma.Operation{
		OperationID: "revoke-device", Method: http.MethodDelete, Path: path + "/{device}", Summary: "Revoke a device", Description: promise,
	}, api.Staff, r.deleteDevice)
}

func (r *Registry) getDevices(ctx context.Context, _ auth.Identity, in *api.Path) (*api.Answer[Devices], error) {
	all, err := r.list(ctx, string(in.ID), "")
	return &api.Answer[Devices]{Body: Devices{all}}, err
}

func (r *Registry) deleteDevice(ctx context.Context, _ auth.Identity, in *deviceInput) (*api.Answer[Device], error) {
	if err := r.revoke(ctx, string(in.ID), string(in.Device)); err != nil {
		return nil, err
	}
	found, err := r.list(ctx, string(in.ID), string(in.Device))
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, api.Fail(http.StatusNotFound, "the rider has no such device")
	}
	return &api.Answer[Device]{Body: found[0]}, nil
}
