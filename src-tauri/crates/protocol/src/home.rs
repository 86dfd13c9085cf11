//! Where one instance of Countersign keeps its things.

use std::env;
use std::path::{Path, PathBuf};

use countersign_policy::{Code, Error};
use ring::digest;

/// A Unix socket's path holds 104 bytes on macOS; this leaves room for the file's name.
const SOCKET_FOLDER_LIMIT: usize = 70;

/// An instance's folder. Its socket, lock and keyring entries all follow from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    folder: PathBuf,
}

impl Home {
    /// Names a wholly separate instance.
    pub const VARIABLE: &str = "COUNTERSIGN_HOME";

    pub fn from_env() -> Result<Self, Error> {
        let chosen = env::var_os(Self::VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(usual_folder).and_then(|it| std::path::absolute(it).ok());
        folder.map(Self::at).ok_or_else(|| {
            let next = format!("Set {} to a folder.", Self::VARIABLE);
            Error::new(Code::Failed, "there is no home folder to keep Countersign's files in", next)
        })
    }

    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().components().collect() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn database(&self) -> PathBuf {
        self.folder.join("countersign.db")
    }

    pub fn lock(&self) -> PathBuf {
        self.folder.join("app.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("app.log")
    }

    /// Where commands reach the app.
    pub fn socket(&self) -> PathBuf {
        self.socket_named("agent")
    }

    /// Another socket of this instance, such as a sandbox's.
    pub fn socket_named(&self, name: &str) -> PathBuf {
        if cfg!(windows) {
            return format!(r"\\.\pipe\countersign-{}-{name}", self.fingerprint()).into();
        }
        self.socket_folder().join(format!("{name}.sock"))
    }

    /// The instance's folder, unless its path is too long for a socket.
    pub fn socket_folder(&self) -> PathBuf {
        if self.folder.as_os_str().len() <= SOCKET_FOLDER_LIMIT {
            return self.folder.clone();
        }
        let parent = dirs::runtime_dir().unwrap_or_else(env::temp_dir);
        parent.join(format!("countersign-{}", self.fingerprint()))
    }

    /// Whether this is the instance that runs when no other is named.
    pub fn is_usual(&self) -> bool {
        usual_folder().as_ref() == Some(&self.folder)
    }

    /// The service name of the instance's keyring entries.
    pub fn keyring_service(&self) -> String {
        if self.is_usual() {
            return "countersign".to_owned();
        }
        format!("countersign-{}", self.fingerprint())
    }

    fn fingerprint(&self) -> String {
        let digest = digest::digest(&digest::SHA256, self.folder.as_os_str().as_encoded_bytes());
        hex::encode(digest).chars().take(16).collect()
    }
}

fn usual_folder() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("countersign"))
}
