use platform::process::ProcessSettings;

#[derive(Debug, clap::Parser)]
#[command(name = "gateway", version)]
pub struct Settings {
    #[command(flatten)]
    pub process: ProcessSettings,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run("gateway", &settings.process, async |stopping| {
        stopping.cancelled().await;
        Ok(())
    })
}
