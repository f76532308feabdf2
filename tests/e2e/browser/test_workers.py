def test_a_pages_workers_and_worklets_start(browser, server):
    server.pages["/outer.js"] = (
        200,
        b"new Worker('/inner.js').onmessage = e => postMessage(e.data)",
        "text/javascript",
    )
    server.pages["/inner.js"] = 200, b"postMessage(6 * 7)", "text/javascript"
    server.pages["/sound.js"] = 200, b"", "text/javascript"
    browser.show("""<body><script>
        const worker = new Promise(answered => new Worker('/outer.js').onmessage = answered);
        const worklet = new OfflineAudioContext(1, 128, 44100).audioWorklet.addModule('/sound.js');
        Promise.all([worker, worklet]).then(([{data}]) => document.body.append(`Answer ${data}`))</script>""")
    browser.wait(text="Answer 42")
