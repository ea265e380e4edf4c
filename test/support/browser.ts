import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { launch } from 'puppeteer-core';
import { findProgram, labEnvironment } from '../../lab/process/environment.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';

// Beside these, Puppeteer and Firefox's own automation mode switch off updates, Safe Browsing and remote settings.
const QUIET = {
  'app.normandy.enabled': false,
  'browser.chrome.site_icons': false,
  'browser.region.network.url': '',
  'datareporting.usage.uploadEnabled': false,
  'dom.push.connection.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'toolkit.telemetry.enabled': false,
};

/** Headless Firefox. Whatever it asks of a host beyond loopback ends at a proxy here, and is listed in `strays`. */
export function startBrowser() {
  return assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-browser-');
    const strays: string[] = [];
    const refuse = ({ url, socket }) => {
      strays.push(url);
      socket.destroy();
    };
    const proxy = createServer(refuse).on('connect', refuse).listen(0, '127.0.0.1');
    own({ stop: async () => proxy.close().closeAllConnections() });
    await once(proxy, 'listening');
    const { port } = proxy.address() as any;

    const prefix = dirname(dirname(findProgram('firefox')));
    const userDataDir = join(dir, 'profile');
    mkdirSync(userDataDir);
    const browser = await launch({
      browser: 'firefox',
      executablePath: join(prefix, 'bin', 'FirefoxApp', 'firefox'),
      userDataDir,
      timeout: 120_000,
      env: {
        ...labEnvironment(dir),
        XDG_CACHE_HOME: dir,
        // conda-forge repackages Mozilla's build, which would look for GTK on the system.
        LD_LIBRARY_PATH: join(prefix, 'lib'),
        DBUS_SESSION_BUS_ADDRESS: 'disabled:',
        DBUS_SYSTEM_BUS_ADDRESS: 'disabled:',
        MOZ_CRASHREPORTER_DISABLE: '1',
        // It ends rather than connect beyond loopback.
        MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1',
      },
      extraPrefsFirefox: {
        ...QUIET,
        'network.proxy.type': 1,
        'network.proxy.http': '127.0.0.1',
        'network.proxy.http_port': port,
        'network.proxy.ssl': '127.0.0.1',
        'network.proxy.ssl_port': port,
        'network.proxy.allow_bypass': false,
        'network.proxy.failover_direct': false,
      },
    });
    own({ stop: () => browser.close() });
    return { page: await browser.newPage(), strays };
  });
}
