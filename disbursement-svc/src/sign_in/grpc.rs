use platform::identity::Caller;
use proto::{
    common::Empty,
    disbursement::{
        LinkOwner, LinkRequest, LinkSecret, LinkSession, MailSetup, NewSignInLink, SignInLink,
        merchant_sign_in_server::MerchantSignIn, sign_in_links_server::SignInLinks,
    },
};
use tonic::{Request, Response};

use super::SignIn;
use crate::access::{Reply, STAFF};

#[tonic::async_trait]
impl SignInLinks for SignIn {
    async fn create_sign_in_link(&self, request: Request<NewSignInLink>) -> Reply<SignInLink> {
        let caller = Caller::of(&request, STAFF)?;
        let asked = request.into_inner();
        Ok(Response::new(if asked.mail() {
            self.mail_for_staff(&caller, &asked.reference).await?
        } else {
            self.make_to_copy(&caller, &asked.reference).await?
        }))
    }
}

#[tonic::async_trait]
impl MerchantSignIn for SignIn {
    async fn get_mail_setup(&self, _: Request<Empty>) -> Reply<MailSetup> {
        Ok(Response::new(MailSetup { is_set: self.has_mail }))
    }

    async fn ask_for_link(&self, request: Request<LinkRequest>) -> Reply<Empty> {
        self.ask(&request.into_inner().email).await?;
        Ok(Response::new(Empty {}))
    }

    async fn check_link(&self, request: Request<LinkSecret>) -> Reply<LinkOwner> {
        let merchant_reference = self.check(&request.into_inner().secret).await?;
        Ok(Response::new(LinkOwner { merchant_reference }))
    }

    async fn use_link(&self, request: Request<LinkSecret>) -> Reply<LinkSession> {
        let token = self.redeem(&request.into_inner().secret).await?;
        Ok(Response::new(LinkSession { token }))
    }
}
