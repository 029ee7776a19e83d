# shellcheck shell=bash
# shellcheck disable=SC2034 # `record` reads what is set here.
# A few months of a small marketplace, with one of everything that a release can store.

IBAN=DE89370400440532013000
COUNTS='{status, rows, accepted, duplicates, rejected}'
RUN='{status, disbursements, monthly_fees, totals, skipped, failures}'
# An accent can be one character, or a letter and a combining mark.
COMPOSED=$'\xc3\xa9'
DECOMPOSED=$'e\xcc\x81'
ORDERS=(A-1 a-2 A-4 A-9 000123 123 B-1 C-1 D-1 P-1 G-1 V-1 "caf$COMPOSED-1" "th$DECOMPOSED-2" W-1)
DOWNLOADED_FILES=()
RETRY_PATHS=() RETRY_BODIES=() RETRY_FILTERS=() RETRY_KEYS=() RETRY_IDS=()

# post STATUS PATH BODY [FILTER]: a request that is sent again after the dump.
post() {
    must "$1" POST "$2" "$3"
    RETRY_PATHS+=("$2") RETRY_BODIES+=("$3") RETRY_FILTERS+=("${4:-.}")
    RETRY_KEYS+=("${KEY:-}") RETRY_IDS+=("${ONCE:-}")
}

# upload KIND[&OPTION...] FILE
upload() {
    post 200 "/v1/imports/${1%%&*}?wait=true${1#"${1%%&*}"}" "$2" "$COUNTS"
}

run() {
    post 200 /v1/runs "{\"through\": \"$1\", \"backfill\": true}" "$RUN"
}

transfer() {
    echo "{\"sender_id\": \"$1\", \"recipient_id\": \"$2\", \"amount\": \"$3\", \"currency\": \"EUR\"${4:+, $4}}"
}

bank_file() {
    echo "{\"from\": \"$1\", \"to\": \"$2\", \"debtor_name\": \"Market & Co\",
           \"debtor_iban\": \"$IBAN\", \"execution_date\": \"2024-07-01\"}"
}

# collection DUE PAYER AMOUNT
collection() {
    local due hash
    due=$(date --date "$1" +%s)
    hash=$(printf %s "water-keypayer-key-${2}permission-$2$due$3" | sha256sum)
    echo "2024-01-02T08:00:00Z,7,Harbour Water,water-key,$2,payer-key-$2,permission-$2,$1,$due,GBP,$3,${hash%% *}"
}

make_keys() {
    must 201 POST /v1/api-keys '{"role": "operator", "subject": "finance"}'
    OPERATOR_KEY=$(field key)
    must 201 POST /v1/api-keys '{"role": "user", "subject": "ana"}'
    USER_KEY=$(field key)
    must 201 POST /v1/api-keys '{"role": "merchant", "subject": "alder"}'
    MERCHANT_KEY=$(field key)
    must 201 POST /v1/api-keys '{"role": "admin", "subject": "leaver"}'
    REVOKED_KEY=$(field key)
    must 204 DELETE "/v1/api-keys/$(field id)"
    must 200 POST /v1/signing-keys/rotate
}

make_transfers() {
    must 201 POST /v1/accounts '{"id": "ana", "currency": "EUR"}'
    must 201 POST /v1/accounts '{"id": "ben", "currency": "EUR"}'
    must 201 POST /v1/accounts '{"id": "chie", "currency": "JPY"}'
    ONCE=top-up post 201 /v1/accounts/ana/deposits '{"amount": "500.00"}'
    ONCE=rent post 201 /v1/transfers "$(transfer ana ben 120.50 '"message": "Rent, März"')"
    ONCE=cash post 201 /v1/accounts/ben/withdrawals '{"amount": "20.00"}'
    KEY=$USER_KEY post 200 /pay_user "$(transfer ana ben 9.99 '"request_id": "lunch"' | sed 's/"9.99"/9.99/')"
    ONCE=mistake post 201 /v1/transfers "$(transfer ana ben 5.00)"
    ONCE=undo post 201 "/v1/transfers/$(field transaction_id)/reversal" '{}'
    # The refusal is final, though the money arrives afterwards.
    ONCE=too-much post 422 /v1/transfers "$(transfer ben ana 200.00)"
    ONCE=wages post 201 /v1/accounts/ben/deposits '{"amount": "900.00"}'
    post 200 /v1/transfers/batch "{\"transfers\": [$(transfer ben ana 1.25 '"request_id": "first"'),
        $(transfer ana ben 9000.00 '"request_id": "second"')]}" 'del(.. | .trace_id?, .detail?)'

    must 200 PUT /v1/rates '{"base": "EUR", "rates": {"JPY": "186.75", "USD": "1.1684"}}'
    must 201 POST /v1/quotes '{"sender_id": "ana", "recipient_id": "chie", "amount": "100.00"}'
    ONCE=gift post 201 "/v1/quotes/$(field id)/pay" '{"message": "A gift"}'
    must 201 POST /v1/quotes '{"sender_id": "ben", "recipient_id": "chie", "amount": "33.33"}'
    OPEN_QUOTE=$(field id)
}

make_merchants() {
    upload merchants "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,minimum_fee_mode,currency,name,iban
alder,Info@Alder.EXAMPLE,2024-01-01,DAILY,0,record,EUR,Alder & Søn,$IBAN
birch,,2024-01-03,WEEKLY,15.00,deduct,EUR,Birch,$IBAN
cedar,,2024-01-01,DAILY,30.00,record,EUR,Cedar,$IBAN
debtor,,2024-01-01,DAILY,0,record,EUR,Debtor,$IBAN
pine,,2024-01-05,WEEKLY,0,record,EUR,Pine,
Caf$DECOMPOSED,,2024-01-01,DAILY,0,record,EUR,,$IBAN
gorse,,2024-01-01,DAILY,0,record,GBP,Gorse,"
    must 201 POST /v1/merchants '{"reference": "held", "live_on": "2024-01-01",
        "disbursement_frequency": "DAILY", "minimum_monthly_fee": "0"}'
    must 200 PATCH /v1/merchants/held "{\"on_hold\": true, \"hold_reason\": \"Papers\", \"iban\": \"$IBAN\"}"
    must 201 POST /v1/plans '{"merchant_reference": "pine", "effective_from": "2024-01-01",
        "basis": "payout", "rounding": "up",
        "tiers": [{"from": "0", "rate": "0.02"}, {"from": "200", "rate": "0.0125"}]}'
    must 201 POST /v1/plans '{"currency": "GBP", "effective_from": "2024-01-01",
        "tiers": [{"from": "0", "rate": "0.012"}]}'
    must 201 POST /v1/plans '{"merchant_reference": "alder", "effective_from": "2024-03-01",
        "tiers": [{"from": "0", "rate": "0.015"}]}'
}

make_sales() {
    KEY=$OPERATOR_KEY upload 'orders&filename=spring.csv' "id,merchant_reference,amount,created_at
A-1,alder,20.19,2024-01-10
A-2,alder,150.00,2024-01-10
A-3,alder,300.01,2024-02-12
A-4,alder,64.90,2024-03-20
A-9,alder,410.00,2024-05-06
000123,alder,49.99,2024-02-12
B-1,birch,100.00,2024-01-08
B-2,birch,80.00,2024-02-09
B-3,birch,7.00,2024-03-11
B-4,birch,2500.00,2024-05-02
C-1,cedar,299.99,2024-01-20
C-2,cedar,55.00,2024-02-20
C-3,cedar,4000.00,2024-03-21
D-1,debtor,200.00,2024-01-15
D-2,debtor,30.00,2024-02-15
D-3,debtor,500.00,2024-05-15
P-1,pine,120.10,2024-01-08
P-2,pine,99.95,2024-01-09
P-3,pine,45.00,2024-05-09
G-1,gorse,75.00,2024-02-01
H-1,held,60.00,2024-01-10
caf$COMPOSED-1,Caf$DECOMPOSED,12.00,2024-01-22
th$DECOMPOSED-2,Caf$DECOMPOSED,13.00,2024-05-22
X-1,alder,a lot,2024-01-10
X-2,nobody,5.00,2024-01-10"
    upload 'orders&date_order=dmy&decimal=comma' "merchant_reference;amount;created_at
alder;10,50;11/01/2024
alder;10,50;11/01/2024
Caf$DECOMPOSED;11,75;03/02/2024
cedar;18,25;08/05/2024"
    upload 'orders&append=true' 'merchant_reference,amount,created_at
alder,10.50,2024-01-11'
    post 201 /v1/orders '{"id": "A-5", "merchant_reference": "alder", "amount": "33.00", "created_at": "2024-01-10"}'
    # The release takes the two ways to write this id for two orders.
    must 201 POST /v1/orders "{\"id\": \"r$COMPOSED\", \"merchant_reference\": \"alder\", \"amount\": \"3.00\", \"created_at\": \"2024-01-10\"}"
    must 201 POST /v1/orders "{\"id\": \"r$DECOMPOSED\", \"merchant_reference\": \"alder\", \"amount\": \"4.00\", \"created_at\": \"2024-05-06\"}"
    upload refunds "id,order_id,amount,created_at
R-1,D-1,200.00,2024-01-25
R-2,A-2,50.00,2024-02-11
R-$DECOMPOSED,th$DECOMPOSED-2,1.00,2024-05-25"
    post 201 /v1/refunds '{"id": "R-4", "order_id": "P-1", "amount": "20.10", "created_at": "2024-05-08"}'

    must 200 POST '/v1/imports/orders?wait=true' 'id,merchant_reference,amount,created_at
V-1,alder,999.00,2024-01-10'
    must 200 POST "/v1/imports/$(field id)/void"
    must 200 POST '/v1/imports/orders?wait=true&dry_run=true&date_order=mdy' 'id,merchant_reference,amount,created_at
T-1,alder,77.00,06/03/2024'
    TRIED_IMPORT=$(field id)
    upload collections "ReceivedUTC,MerchantId,MerchantName,MerchantPubKey,PayerId,PayerPubKey,DebitPermissionId,DueUTC,DueEpoc,Currency,Amount,SHA256
$(collection 2024-01-31T15:59:59Z 1 64.40)
$(collection 2024-01-31T16:00:00Z 2 12.05)
$(collection 2024-02-01T09:00:00Z 1 7.00)"
}

download() {
    must 200 GET "/v1/bank-files/$1/xml"
    DOWNLOADED_FILES+=("$1")
}

make_payouts() {
    local file payout
    run 2024-02-29
    # A late order, which lowers a minimum fee that was already taken.
    post 201 /v1/orders '{"id": "B-0", "merchant_reference": "birch", "amount": "400.00", "created_at": "2024-01-20"}'
    upload 'merchants&update=true' 'reference,email
held,accounts@held.example'
    settle

    ONCE=wrong-file post 201 /v1/bank-files "$(bank_file 2024-01-01 2024-01-15)"
    must 200 POST "/v1/bank-files/$(field id)/cancel"
    settle
    ONCE=january post 201 /v1/bank-files "$(bank_file 2024-01-01 2024-01-31)"
    file=$(field id)
    download "$file"
    post 200 "/v1/bank-files/$file/paid" '{}'
    must 200 GET '/v1/disbursements?merchant_reference=cedar'
    payout=$(field 'data[0].reference')
    post 200 "/v1/disbursements/$payout/return" "{\"end_to_end_id\": \"$payout-1\", \"reason\": \"AC04\"}"
    settle
    ONCE=february post 201 /v1/bank-files "$(bank_file 2024-02-01 2024-02-29)"
    OPEN_FILE=$(field id)
    download "$OPEN_FILE"
    settle
}

make_history() {
    make_keys
    make_transfers
    make_merchants
    make_sales
    make_payouts
}

# Postings that the ledger lacks, some that it has without disbursement-svc knowing, and a file
# that is stored and not yet imported.
leave_work_unfinished() {
    signal STOP payment
    run 2024-03-31
    signal STOP disbursement
    psql --quiet "$(database_url disbursement)" --command \
        'update postings set posted_at = null where posted_at is not null and id % 3 = 0'
    must 202 POST '/v1/imports/orders?date_order=dmy' 'id,merchant_reference,amount,created_at
W-1,alder,88.00,04/06/2024'
    WAITING_IMPORT=$(field id)
}

import_is_done() {
    must 200 GET "/v1/imports/$WAITING_IMPORT"
    [[ $(field status) == completed ]]
}

finish_work() {
    signal CONT payment
    signal CONT disbursement
    settle
    within 120 import_is_done || fail "the waiting import did not end: $ANSWER"
}

carry_on() {
    keep next '{kind}' POST "/v1/imports/$TRIED_IMPORT/confirm"
    WAITING_IMPORT=$(field id)
    within 120 import_is_done || fail "the confirmed import did not end: $ANSWER"
    ONCE=late-gift keep next . POST "/v1/quotes/$OPEN_QUOTE/pay" '{}'
    keep next . POST "/v1/bank-files/$OPEN_FILE/paid"
    keep next . PATCH /v1/merchants/cedar '{"on_hold": false}'
    keep next "$RUN" POST /v1/runs '{"through": "2024-06-30", "backfill": true}'
    settle
    # It has gone into debt, which keeps its pending payout out of files from format 2 on.
    keep next . PATCH /v1/merchants/Cafe%CC%81 '{"on_hold": true}'
    ONCE=summer keep next 'del(.id)' POST /v1/bank-files "$(bank_file 2024-01-01 2024-06-30)"
    settle
    local path
    for path in disbursements monthly-fees merchants accounts reports/yearly; do
        keep next . GET "/v1/$path?limit=1000"
    done
}
