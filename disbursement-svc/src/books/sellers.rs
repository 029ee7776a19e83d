//! The figures for DAC7: who each merchant is, and what it was credited in each quarter.

mod store;

use platform::{Result, input::DateRange, page::Page};
use proto::disbursement as wire;
use sqlx::PgPool;

use self::store::{Quarter, Seller};
use crate::{
    database::{self, minor_units},
    merchants::identity::Identity,
};

pub async fn list(pool: &PgPool, year: DateRange, page: Page<i32>) -> Result<wire::SellerList> {
    let mut snapshot = database::begin_snapshot(pool).await?;
    let mut sellers = store::page(&mut snapshot, year, &page).await?;
    let next_cursor = page.finish(&mut sellers, |seller| seller.id);
    let quarters = store::quarters(&mut snapshot, year, &sellers).await?;
    let show = |seller: Seller| {
        let first = quarters.partition_point(|quarter| quarter.merchant_id < seller.id);
        let end = quarters.partition_point(|quarter| quarter.merchant_id <= seller.id);
        to_wire(seller, &quarters[first..end])
    };
    let data = sellers.into_iter().map(show).collect();
    Ok(wire::SellerList { data, next_cursor, year: year.from.year().into() })
}

fn missing(identity: &Identity) -> Vec<String> {
    let is_registered = identity.registration_number.is_some() || identity.date_of_birth.is_some();
    let fields = [
        ("legal_name", identity.legal_name.is_some()),
        ("street", identity.street.is_some()),
        ("postcode", identity.postcode.is_some()),
        ("city", identity.city.is_some()),
        ("country", identity.country.is_some()),
        ("tax_id", identity.tax_id.is_some()),
        ("tax_country", identity.tax_country.is_some()),
        ("registration_number", is_registered),
        ("date_of_birth", is_registered),
    ];
    fields.into_iter().filter(|(_, is_given)| !is_given).map(|(name, _)| name.to_owned()).collect()
}

fn to_wire(seller: Seller, quarters: &[Quarter]) -> wire::Seller {
    let Seller { reference, currency, identity, .. } = seller;
    // Each takes a quarter's number, or None for the year.
    let within = |number: Option<i32>| {
        quarters.iter().filter(move |quarter| number.is_none_or(|it| it == quarter.number))
    };
    let orders = |number| within(number).map(|it| it.orders.unsigned_abs()).sum::<u64>();
    let fees = |number| currency.format(minor_units(within(number).map(|it| it.fees).sum()));
    let credited =
        |number| currency.format(minor_units(within(number).map(|it| it.credited).sum()));
    wire::Seller {
        merchant_reference: reference,
        missing: missing(&identity),
        legal_name: identity.legal_name,
        street: identity.street,
        postcode: identity.postcode,
        city: identity.city,
        country: identity.country,
        vat_id: identity.vat_id,
        tax_id: identity.tax_id,
        tax_country: identity.tax_country,
        registration_number: identity.registration_number,
        date_of_birth: identity.date_of_birth.map(|day| day.to_string()),
        currency: currency.to_string(),
        q1_orders: orders(Some(1)),
        q1_fees: fees(Some(1)),
        q1_credited: credited(Some(1)),
        q2_orders: orders(Some(2)),
        q2_fees: fees(Some(2)),
        q2_credited: credited(Some(2)),
        q3_orders: orders(Some(3)),
        q3_fees: fees(Some(3)),
        q3_credited: credited(Some(3)),
        q4_orders: orders(Some(4)),
        q4_fees: fees(Some(4)),
        q4_credited: credited(Some(4)),
        orders: orders(None),
        fees: fees(None),
        credited: credited(None),
        vat: currency.format(minor_units(within(None).map(|it| it.vat).sum())),
    }
}
