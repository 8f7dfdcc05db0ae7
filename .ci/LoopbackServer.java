import com.sun.net.httpserver.HttpServer;
import edu.stanford.nlp.pipeline.StanfordCoreNLPServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Properties;

/** CoreNLP's own request handler, on the loopback interface. The stock server can only listen on all interfaces. */
public class LoopbackServer extends StanfordCoreNLPServer {
  public LoopbackServer() throws IOException {}

  /** Starts answering on 127.0.0.1. The stock server's `run`, which opens its ports, is never called. */
  private void listen(int port) throws IOException {
    Properties defaults = new Properties();
    defaults.setProperty("inputFormat", "text");
    defaults.setProperty("outputFormat", "json");
    defaults.setProperty("prettyPrint", "false");
    var homePage = new FileHandler("edu/stanford/nlp/pipeline/demo/corenlp-brat.html");
    var handler = new CoreNLPHandler(defaults, properties -> true, request -> {}, homePage, "/");

    server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), port), 0);
    server.createContext("/", handler);
    server.start();
    System.out.println("CoreNLP answers at http://127.0.0.1:" + server.getAddress().getPort());
  }

  public static void main(String[] arguments) throws IOException {
    new LoopbackServer().listen(Integer.parseInt(arguments[0]));
  }
}
