//! A real SMTP server, aiosmtpd, which keeps what it gets in a Maildir.

use std::{fs, net::SocketAddr, process::Command};

use local::{Child, free_address};
use tempfile::TempDir;
use testkit::eventually;

pub struct MailServer {
    address: SocketAddr,
    folder: TempDir,
    process: Option<Child>,
}

#[derive(Debug)]
pub struct Mail {
    /// Each on one line, with its name.
    pub headers: Vec<String>,
    pub body: String,
}

impl MailServer {
    /// It has an address, at which nothing listens until `start`.
    pub fn stopped() -> Self {
        let (address, folder) = (free_address().unwrap(), tempfile::tempdir().unwrap());
        Self { address, folder, process: None }
    }

    pub async fn start(&mut self) {
        let mut command = Command::new("aiosmtpd");
        command.args(["--nosetuid", "--listen", &self.address.to_string()]);
        command.args(["--class", "aiosmtpd.handlers.Mailbox"]).arg(self.folder.path().join("mail"));
        self.process = Some(Child::spawn(&mut command).expect("aiosmtpd is on PATH"));
        let address = self.address;
        eventually("aiosmtpd", async || tokio::net::TcpStream::connect(address).await.ok()).await;
    }

    pub fn url(&self) -> String {
        format!("smtp://{}", self.address)
    }

    pub fn all(&self) -> Vec<Mail> {
        let files = fs::read_dir(self.folder.path().join("mail/new")).into_iter().flatten();
        files.map(|file| Mail::parse(&fs::read_to_string(file.unwrap().path()).unwrap())).collect()
    }

    /// Waits for a mail to that address whose subject starts so, and takes it out of the box.
    pub async fn take(&self, to: &str, subject: &str) -> Mail {
        eventually(subject, async || {
            for file in fs::read_dir(self.folder.path().join("mail/new")).ok()? {
                let path = file.unwrap().path();
                let mail = Mail::parse(&fs::read_to_string(&path).unwrap());
                if mail.header("X-RcptTo") == to && mail.header("Subject").starts_with(subject) {
                    fs::remove_file(path).unwrap();
                    return Some(mail);
                }
            }
            None
        })
        .await
    }
}

impl Mail {
    fn parse(text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let (head, body) = text.split_once("\n\n").unwrap();
        let headers = head.replace("\n ", " ").lines().map(str::to_owned).collect();
        let mut mail = Self { headers, body: body.to_owned() };
        if mail.header("Content-Transfer-Encoding") == "quoted-printable" {
            let decoded = quoted_printable::decode(body, quoted_printable::ParseMode::Robust);
            mail.body = String::from_utf8(decoded.unwrap()).unwrap();
        }
        mail
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        let value = self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_default().trim()
    }

    pub fn link(&self) -> &str {
        self.body.split_whitespace().find(|word| word.starts_with("http")).unwrap()
    }
}
