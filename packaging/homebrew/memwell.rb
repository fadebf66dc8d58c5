# For a tap. packaging/build.sh fills in the addresses and the checksum.
class Memwell < Formula
  desc "Private, local memory that every AI agent on a machine shares"
  homepage "@HOMEPAGE@"
  url "@URL@"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "python@3.13"

  def install
    system Formula["python@3.13"].opt_bin/"python3.13", "-m", "venv", libexec
    pip "wheel", "--no-deps", "--wheel-dir", libexec, buildpath
    pip "install", "--no-deps", wheel
    commands = libexec.glob("bin/{memctl,memwell*}")
    # A shim that outlives an upgrade must still find its Python, to start the new daemon.
    inreplace commands, libexec.to_s, opt_libexec.to_s
    bin.install_symlink commands
  end

  # onnxruntime comes only as a wheel. Installed this late, its libraries are not relinked.
  def post_install
    pip "install", "#{wheel}[postgres]"
  end

  def caveats
    <<~EOS
      To connect your AI clients, and to start the daemon at login:
        memctl setup
        memctl service install
      Before uninstalling:
        memctl setup --remove
        memctl service uninstall
    EOS
  end

  def pip(*arguments)
    system libexec/"bin/python", "-m", "pip", *arguments
  end

  def wheel
    libexec.glob("memwell-*.whl").first
  end

  test do
    ENV["MEMWELL_HOME"] = testpath/"memory"
    ENV["MEMWELL_MODELS_EMBEDDING"] = "off"
    ENV["MEMWELL_MODELS_RERANKER"] = "off"
    system bin/"memctl", "add", "We deploy on Fridays"
    assert_match "Fridays", shell_output("#{bin}/memctl search deploy")
  ensure
    system bin/"memctl", "stop"
  end
end
