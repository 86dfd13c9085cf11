//! A credential goes only to a provider whose certificate is trusted and names it.

use std::sync::Arc;

use countersign_demo::fixture::STOREFRONT_FAILED;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::support::{APP, Desktop, Output};

/// Puts TLS, with a new certificate for `localhost`, in front of the stand-in.
async fn serve_tls(desktop: &Desktop) -> (u16, String) {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "the app uses ring too")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let behind = desktop.providers.vercel_url().replace("http://", "");
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (acceptor, behind) = (acceptor.clone(), behind.clone());
            tokio::spawn(async move {
                let mut client = acceptor.accept(stream).await?;
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(behind).await?)
                    .await
            });
        }
    });
    (port, made.cert.pem())
}

async fn log_in(desktop: &Desktop, url: String) -> Output {
    let args = ["login", "vercel", "--with-token", "--team", "acme", "--api-url", &url];
    desktop.run_with_input(&args, desktop.providers.vercel_token()).await
}

#[tokio::test]
async fn only_a_trusted_certificate_for_the_right_name_gets_the_credential() {
    let desktop = Desktop::start().await;
    let ((trusted, certificate), (stranger, _)) =
        (serve_tls(&desktop).await, serve_tls(&desktop).await);
    let roots = desktop.path("tmp/roots.pem");
    std::fs::write(&roots, certificate).unwrap();
    desktop
        .start_app_with(desktop.command(APP).arg("--background").env("SSL_CERT_FILE", roots))
        .await;

    for url in [format!("https://localhost:{stranger}"), format!("https://127.0.0.1:{trusted}")] {
        let refused = log_in(&desktop, url).await;
        assert!(refused.code == Some(1) && refused.stderr.contains("certificate"), "{refused:#?}");
    }
    assert!(desktop.providers.requests().is_empty());

    log_in(&desktop, format!("https://localhost:{trusted}")).await.ok();
    let path = format!("/v3/deployments/{STOREFRONT_FAILED}/events");
    assert!(desktop.run(&["api", "vercel", "GET", &path]).await.ok().stdout.contains("ETIMEDOUT"));
}
