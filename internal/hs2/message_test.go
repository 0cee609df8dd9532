package hs2

import (
	"flag"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

var overlays = rapid.MapOfN(rapid.String(), rapid.String(), 1, 5)

func drawRequest(t *rapid.T) *hiveserver.TExecuteStatementReq {
	id := rapid.SliceOfN(rapid.Byte(), 16, 16)
	return &hiveserver.TExecuteStatementReq{
		SessionHandle: &hiveserver.TSessionHandle{SessionId: &hiveserver.THandleIdentifier{GUID: id.Draw(t, "id"), Secret: id.Draw(t, "secret")}},
		Statement:     rapid.String().Draw(t, "text"), ConfOverlay: overlays.Draw(t, "overlay"),
		RunAsync: rapid.Bool().Draw(t, "async"), QueryTimeout: rapid.Int64().Draw(t, "timeout"),
	}
}

func TestAccessorsAgreeWithThrift(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawRequest(t)
		body := NewCall(ExecuteStatement, Encode(want)).Body()
		overlay, ok := body.Map(FieldConfOverlay)
		require.True(t, ok)
		assert.Equal(t, want.ConfOverlay, overlay)
		assert.Equal(t, want.Statement, body.String(FieldStatement))
		assert.Equal(t, want.RunAsync, body.Bool(FieldRunAsync))
		assert.Equal(t, want.QueryTimeout, body.Int64(FieldQueryTimeout))
		assert.Equal(t, Handle(Encode(want.SessionHandle)), body.Handle())
	})
}

func TestWithChangesOnlyItsFields(t *testing.T) {
	const futureField = 99
	rapid.Check(t, func(t *rapid.T) {
		want := drawRequest(t)
		call := NewCall(ExecuteStatement, Encode(want).With(StringField(futureField, "kept")))
		want.ConfOverlay, want.RunAsync = overlays.Draw(t, "added"), true
		changed, err := parse(call.With(MapField(FieldConfOverlay, want.ConfOverlay), BoolField(FieldRunAsync, true)), maxCallElements)
		require.NoError(t, err)
		var got hiveserver.TExecuteStatementReq
		require.NoError(t, changed.Body().Decode(&got))
		assert.Equal(t, want, &got)
		assert.Equal(t, "kept", changed.Body().String(futureField))
	})
}

func TestRepeatedFieldsReadAsHiveReadsThem(t *testing.T) {
	request := func(texts ...string) (s Struct) {
		for _, text := range texts {
			s = StringField(FieldStatement, text).appendTo(s)
		}
		return append(s, thrift.STOP)
	}
	arguments := StructField(1, request("select 3", "drop table t")).appendTo(StructField(1, request("select 1")).appendTo(nil))
	call := newMessage(thrift.CALL, ExecuteStatement, zeros[:], append(arguments, thrift.STOP))
	assert.Equal(t, "drop table t", call.Body().String(FieldStatement))
	assert.Equal(t, "drop table t", call.With(BoolField(FieldRunAsync, true)).Body().String(FieldStatement))
}

func TestMapOfOtherTypesIsRefused(t *testing.T) {
	numbers := Field{FieldConfOverlay, thrift.MAP, []byte{thrift.BYTE, thrift.BYTE, 0, 0, 0, 1, 7, 7}}
	_, ok := Struct{}.With(numbers).Map(FieldConfOverlay)
	assert.False(t, ok)
}

func rowsReply(rows *hiveserver.TRowSet) Message {
	return NewCall(FetchResults, Struct{0}).Reply(Encode(&hiveserver.TFetchResultsResp{Status: &hiveserver.TStatus{}, Results: rows}))
}

func textReply(size int) Message {
	return NewCall(FetchResults, Struct{0}).Reply(LinesResponse([]string{strings.Repeat("0123456", size/7+1)[:size]}, hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V10))
}

func TestNoRows(t *testing.T) {
	column := func(values ...int64) []*hiveserver.TColumn {
		return []*hiveserver.TColumn{{I64Val: &hiveserver.TI64Column{Values: values}}}
	}
	for name, c := range map[string]struct {
		rows  *hiveserver.TRowSet
		empty bool
	}{
		"no row set":           {nil, true},
		"no columns":           {&hiveserver.TRowSet{}, true},
		"an empty column":      {&hiveserver.TRowSet{Columns: column()}, true},
		"a column":             {&hiveserver.TRowSet{Columns: column(1)}, false},
		"rows of old clients":  {&hiveserver.TRowSet{Rows: []*hiveserver.TRow{{}}}, false},
		"serialized in a task": {&hiveserver.TRowSet{BinaryColumns: []byte{1}}, false},
	} {
		assert.Equal(t, c.empty, rowsReply(c.rows).Body().NoRows(), name)
	}
}

// Whatever the scanner admits, every accessor must survive, and an edit must leave a message that it admits too.
func FuzzMessage(f *testing.F) {
	f.Add([]byte(Handle{0}.Call(ExecuteStatement, StringField(FieldStatement, "select 1"), MapField(FieldConfOverlay, map[string]string{"a": "b"}))))
	f.Add([]byte(textReply(20)))
	f.Add([]byte(NewCall(GetInfo, Struct{0}).Fail(&StatusError{Message: "no", SQLState: "42000"})))
	f.Add([]byte(NewCall("Other", Struct{0}).Exception(thrift.UNKNOWN_METHOD, "no")))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := parse(data, maxCallElements)
		if err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			return
		}
		body := message.Body()
		_, _, _, _ = message.Err(), body.NoRows(), body.State(), body.FetchesLog()
		_, _, _ = body.Handle().Key(), body.Handle().ID(), body.Operation().Procedural()
		body.Map(FieldConfOverlay)
		edited, err := parse(message.With(StringField(FieldStatement, "edited")), maxCallElements)
		require.NoError(t, err)
		assert.Equal(t, "edited", edited.Body().String(FieldStatement))
		assert.Equal(t, body.Handle().Key(), edited.Body().Handle().Key())
	})
}
