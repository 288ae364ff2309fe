BEGIN TRANSACTION;
CREATE TABLE hilbot_audit (
	seq INTEGER NOT NULL, 
	at TEXT NOT NULL, 
	type TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	person_id TEXT, 
	body TEXT NOT NULL, 
	salt TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	previous TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	thread_ts TEXT, 
	message_ts TEXT, 
	permalink TEXT, 
	PRIMARY KEY (seq)
);
INSERT INTO "hilbot_audit" VALUES(1,'2027-01-02T11:56:49.874028+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:49.874028+00:00","card":1,"channel":"C0APPROVALS","data":{"deadline":null,"key":"region","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e693e9810da04dd184e602291f1a5664","requester":"UCAROL","revision":1,"run_id":"job","seq":1,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?","yes_no":false},"type":"HIL_REQUEST","version":1,"via":null}','7b07ccdc0b58123b5e948e598f94ec5b','9aae413a98a13c5461621fc00e4db36cdb9da3645ece0a46a8e1f43cd1051ed6','0000000000000000000000000000000000000000000000000000000000000000','c8fbd3af6998f6ac1781c5c85e8d3d75b16fd4174e92fd7769cbdfc2e99d4b55',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891009907391');
INSERT INTO "hilbot_audit" VALUES(2,'2027-01-02T11:56:49.920839+00:00','HIL_DECISION','input','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:49.920839+00:00","card":1,"channel":"C0APPROVALS","data":{"final":true,"full_name":"Alice Adams","quorum":1,"value":"us","votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e693e9810da04dd184e602291f1a5664","requester":"UCAROL","revision":1,"run_id":"job","seq":2,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?","yes_no":false},"type":"HIL_DECISION","version":1,"via":"button"}','833864e45e64cacbbf7f880e493ef750','2bc7a07f53b10e59fa3c033c73bbda78a02b67aa34dd40d751ed9e5af8d8be17','c8fbd3af6998f6ac1781c5c85e8d3d75b16fd4174e92fd7769cbdfc2e99d4b55','55115487b4634bc30015ed60223011bdd4ad7f385903eb534f5b98c8d428ea3e','1798891009.907391','1798891009.996485','http://127.0.0.1:45789/archives/C0APPROVALS/p1798891009996485?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(3,'2027-01-02T11:56:50.034094+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.034094+00:00","card":2,"channel":"C0APPROVALS","data":{"deadline":null,"key":"purge","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"a9cf2df82fc24870bba45d6857e1d031","requester":"UCAROL","revision":1,"run_id":"job","seq":3,"shown":{"action":"purge","arguments":{"days":30},"described":[],"editable":true,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}','647bc005e5604d4ebc4c9d69c6518a31','37c8aefcfa821cceaccc3749992b3d098b1d26b9fb739d6bdb1f21a2a67d09bc','55115487b4634bc30015ed60223011bdd4ad7f385903eb534f5b98c8d428ea3e','374f10e5917f47a2fa92ccc55028d8e2e4a182b0aabc0bc16e447de7fd7ce0c3',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010049117?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(4,'2027-01-02T11:56:50.067815+00:00','HIL_DECISION','edit','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:50.067815+00:00","card":2,"channel":"C0APPROVALS","data":{"after":{"days":7},"before":{"days":30},"final":true,"full_name":"Alice Adams","quorum":1,"votes":1},"kind":"edit","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"a9cf2df82fc24870bba45d6857e1d031","requester":"UCAROL","revision":2,"run_id":"job","seq":4,"shown":{"action":"purge","arguments":{"days":7},"described":[],"editable":true,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_DECISION","version":1,"via":"modal"}','95358fd10170967e97b30a15ed3bc7bd','18e16a92dda592d60d2888234e78b84e2d0f65d51a16d4ac933a61d5640da3ed','374f10e5917f47a2fa92ccc55028d8e2e4a182b0aabc0bc16e447de7fd7ce0c3','690957d5040209617408fcfebbd1c371303ea7069c8d2be27298e20d4efba8d2','1798891009.907391','1798891010.098648','http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010098648?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(5,'2027-01-02T11:56:50.075091+00:00','HIL_EXECUTION','claimed','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.075091+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"claimed","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"a9cf2df82fc24870bba45d6857e1d031","requester":"UCAROL","revision":2,"run_id":"job","seq":5,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}','6786d7410d06a523ed3fdf229e9fb502','8dfbed062897281fb3f487cc4f018e7331183b9b754c3c676cd1e96ccd1f4f1c','690957d5040209617408fcfebbd1c371303ea7069c8d2be27298e20d4efba8d2','6ec56e3ca8cf359af02bda6e33d74d66a925da105575db54ec8689efd3c128ab',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(6,'2027-01-02T11:56:50.081318+00:00','HIL_EXECUTION','succeeded','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.081318+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"succeeded","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"a9cf2df82fc24870bba45d6857e1d031","requester":"UCAROL","revision":2,"run_id":"job","seq":6,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}','fdb17eb5cbe213228268c1eae5323a44','4908dd5ebd11c4a540fed056c89b80fe8725376e37b27059508072dea831f1b1','6ec56e3ca8cf359af02bda6e33d74d66a925da105575db54ec8689efd3c128ab','1118fd9b4c02d8bcb6da65d2306ebc8e8e6642c6b3b129fa2a8197eb1227a6eb','1798891009.907391','1798891010.098648','http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010098648?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(7,'2027-01-02T11:56:50.089399+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.089399+00:00","card":3,"channel":"C0APPROVALS","data":{"deadline":null,"key":"trip","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"b5333ac392784efd9c98bd441735f2b8","requester":"UCAROL","revision":1,"run_id":"job","seq":7,"shown":{"correction":null,"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_REQUEST","version":1,"via":null}','71382d8c127387d51676b64d29e037b4','94a10dc8ea00be37dd552b4320894e25013b6b27ea20b918ad123a8bd9c8f4fa','1118fd9b4c02d8bcb6da65d2306ebc8e8e6642c6b3b129fa2a8197eb1227a6eb','deb64b1276c393c505467b3c0bd3a70147f5598a87d74a204d5a9b2da48c797c',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010126170?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(8,'2027-01-02T11:56:50.138636+00:00','HIL_DECISION','input','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:50.138636+00:00","card":3,"channel":"C0APPROVALS","data":{"final":true,"full_name":"Alice Adams","quorum":1,"value":{"city":"Porto","nights":2},"votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"b5333ac392784efd9c98bd441735f2b8","requester":"UCAROL","revision":1,"run_id":"job","seq":8,"shown":{"correction":null,"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_DECISION","version":1,"via":"modal"}','a962b9def97a8f159432ce9b48bc43e7','8e7946a7a5a299234e4e8061cb4f5c57eeaec179c1a925b6b6fd8d0c267030aa','deb64b1276c393c505467b3c0bd3a70147f5598a87d74a204d5a9b2da48c797c','2061ef19589a6f058725767185b538721ec1e866f6c6a90b5e74cde578a1ced5','1798891009.907391','1798891010.163570','http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010163570?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(9,'2027-01-02T11:56:50.155345+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.155345+00:00","card":4,"channel":"C0APPROVALS","data":{"deadline":null,"key":"review","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"0525a4a7ab5a4b06a4287ade98989a77","requester":"UCAROL","revision":1,"run_id":"job","seq":9,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_REQUEST","version":1,"via":null}','91b7b64a454f9abdcc48220ce5c4fabb','df4db52ac96aaffb9b5947e2d19d24b987904cc1277e1bfcec6d224153599f47','2061ef19589a6f058725767185b538721ec1e866f6c6a90b5e74cde578a1ced5','0119608a3c9e722556786499df447338a52a3c8a206e66950536f393d19c427e',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010234646?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(10,'2027-01-02T11:56:50.186697+00:00','HIL_COMMAND','accepted','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:50.186697+00:00","card":4,"channel":"C0APPROVALS","data":{"acted_at":"2027-01-02T11:56:50.179907+00:00","agent_name":"supervisor","command":"retry writer: again","full_name":"Alice Adams"},"kind":"accepted","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"0525a4a7ab5a4b06a4287ade98989a77","requester":"UCAROL","revision":1,"run_id":"job","seq":10,"shown":null,"type":"HIL_COMMAND","version":1,"via":"reply"}','8788facf4cb57068685327d649f8a625','d8a11c7e14c9753111605ccffe0a5a8d910a05ee685e222262a06384c07fcf77','0119608a3c9e722556786499df447338a52a3c8a206e66950536f393d19c427e','b4ef1011addec731b4613e5096e8c4ab717296658a25b74f023b1726ea6b505a',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(11,'2027-01-02T11:56:50.204369+00:00','HIL_DECISION','retry','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:50.204369+00:00","card":4,"channel":"C0APPROVALS","data":{"agent_name":"supervisor","command":"retry writer: again","result":"Second draft","status":"succeeded","timed_out":false},"kind":"retry","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"0525a4a7ab5a4b06a4287ade98989a77","requester":"UCAROL","revision":1,"run_id":"job","seq":11,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_DECISION","version":1,"via":null}','6082f0fb12924e6b718f73608db5cd4f','5110b2638e2ae2d2486ae3dbf423df2112e098e27c26457319f09ccc0960bcee','b4ef1011addec731b4613e5096e8c4ab717296658a25b74f023b1726ea6b505a','20e6e961f930f7a116a9f22f97cd162182c3d6944c802dee409f7ef7496a183e','1798891009.907391','1798891010.212282','http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010212282?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(12,'2027-01-02T11:56:50.246789+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.246789+00:00","card":5,"channel":"C0APPROVALS","data":{"caller_insists":true,"deadline":null,"key":"deploy","names":{"C0APPROVALS":"#approvals","S0ONCALL":"@oncall","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"8bae0b50d0b34ad686544369330cd88c","requester":"UCAROL","revision":1,"run_id":"job","seq":12,"shown":{"action":"deploy","arguments":{"tag":"v1"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}','12155bf3747b12ad1742180d4f53b287','e0a50678ac1e9a143ae494f5478a9a81254f167bb2b55a4c1d9cc02d5c449936','20e6e961f930f7a116a9f22f97cd162182c3d6944c802dee409f7ef7496a183e','4d75e37bfe55881871c951799b879b25bbb227eb1e51ef585a0212bcfbbd553c',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010267953?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(13,'2027-01-02T11:56:50.276369+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.276369+00:00","card":6,"channel":"C0APPROVALS","data":{"deadline":null,"key":"name","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"d7eafa2850d14a5a9940eb07d2d7a253","requester":"UCAROL","revision":1,"run_id":"job","seq":13,"shown":{"choices":[],"default":null,"kind":"question","prompt":"Release name?","yes_no":false},"type":"HIL_REQUEST","version":1,"via":null}','3f899d4723a6292f4fc619d0df92763c','9a565cd85b5cfb2bd49f8caf4f9ebd2d83136b5c356647a0b5e8c7dd527dab34','4d75e37bfe55881871c951799b879b25bbb227eb1e51ef585a0212bcfbbd553c','3f17bf7709d14b66e2499d075ea0d021e9fdfcd820380b363262c2f60c0e0e56',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010283454?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(14,'2027-01-02T11:56:50.290466+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.290466+00:00","card":7,"channel":"C0APPROVALS","data":{"deadline":null,"key":"colour","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"9c68bedcd8c64188928b6f2d13fc87e9","requester":"UCAROL","revision":1,"run_id":"job","seq":14,"shown":{"choices":["red","blue"],"default":null,"kind":"question","prompt":"Colour?","yes_no":false},"type":"HIL_REQUEST","version":1,"via":null}','24b8940107e46860ae489a08907b4d6b','8112e9b0be549ce5fc56753627e7505d62155cae62d552bf115238042085f6c5','3f17bf7709d14b66e2499d075ea0d021e9fdfcd820380b363262c2f60c0e0e56','986bd9ad1d54b8f381e00af5c6fa4f29b8a968729ff4d014db48b3004be46075',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010298437?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(15,'2027-01-02T11:56:50.306895+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.306895+00:00","card":8,"channel":"C0APPROVALS","data":{"deadline":null,"key":"holiday","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"8cfbf251c0614ebb9712e6e431d7b145","requester":"UCAROL","revision":1,"run_id":"job","seq":15,"shown":{"correction":null,"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Holiday"},"type":"HIL_REQUEST","version":1,"via":null}','f6586adb0f5686f0de90ed642f876fe5','64cf8691b5544408cc5ac4c608154f8fbe04dbf256c2cfc89c5f35d52530df9a','986bd9ad1d54b8f381e00af5c6fa4f29b8a968729ff4d014db48b3004be46075','a80b65c02cb2f24a2d0dc9b7da7343e03c5878edfbc1244b3e1b9be258b4a401',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010314036?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(16,'2027-01-02T11:56:50.380839+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.380839+00:00","card":9,"channel":"C0APPROVALS","data":{"caller_insists":true,"deadline":null,"key":"rotate","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"375c2c33a32340f98aa5daf7ce63d526","requester":"UCAROL","revision":1,"run_id":"job","seq":16,"shown":{"action":"rotate","arguments":{"password":"[masked]","user":"root"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":["password"],"masked":["password"],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}','21a12c03c319a8f04c1d027d2c57ac54','d655cbdf3d126764dc3e26068c72c50d2f8cef8a5510dfb64db7d5cc6c086f34','a80b65c02cb2f24a2d0dc9b7da7343e03c5878edfbc1244b3e1b9be258b4a401','f2a3c20d2964772433f3cd7786d4cd5a025cb9a81071c35d61970e08b43ab9a7',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010393275?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(17,'2027-01-02T11:56:50.449979+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2027-01-02T11:56:50.449979+00:00","card":10,"channel":"C0APPROVALS","data":{"deadline":null,"key":"resize","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"276132a22f87461d828158f5f0d98e18","requester":"UCAROL","revision":1,"run_id":"job","seq":17,"shown":{"action":"resize","arguments":{"api_key":"[masked]","size":1},"described":[],"editable":true,"formats":{},"kind":"approval","locked":["api_key"],"masked":["api_key"],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}','1baa18178a75fbf411d7c85bb33abe9b','b436f9af0d283e41d1e63fd0c140d142ffd90db87dc2313f5554583f48e3f971','f2a3c20d2964772433f3cd7786d4cd5a025cb9a81071c35d61970e08b43ab9a7','837031de14d3cb6d9a25ab1128da264484ca59df4f975ac388e17c1c4b7e126e',NULL,NULL,'http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010462325?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(18,'2027-01-02T11:56:50.471455+00:00','HIL_DECISION','approve','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:50.471455+00:00","card":9,"channel":"C0APPROVALS","data":{"comment":null,"final":false,"full_name":"Alice Adams","quorum":2,"votes":1},"kind":"approve","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"375c2c33a32340f98aa5daf7ce63d526","requester":"UCAROL","revision":1,"run_id":"job","seq":18,"shown":{"action":"rotate","arguments":{"password":"[masked]","user":"root"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":["password"],"masked":["password"],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_DECISION","version":1,"via":"button"}','023071a880efbdeab2d83ece3540fbbc','8a1700f40ab07e65d711aafa2ce16cef41ea2654ad13700fd34f39becafcec23','837031de14d3cb6d9a25ab1128da264484ca59df4f975ac388e17c1c4b7e126e','6b9bb8fc6c13b544b7814ebd69e7955a8665562735cbdcfbb3802a5747301027','1798891009.907391','1798891010.496989','http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010496989?thread_ts=1798891009.907391&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(19,'2027-01-02T11:56:50.555347+00:00','HIL_DECISION','approve','job','UALICE','{"asker":"local","at":"2027-01-02T11:56:50.555347+00:00","card":5,"channel":"C0APPROVALS","data":{"comment":null,"final":false,"full_name":"Alice Adams","quorum":2,"votes":1},"kind":"approve","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"8bae0b50d0b34ad686544369330cd88c","requester":"UCAROL","revision":1,"run_id":"job","seq":19,"shown":{"action":"deploy","arguments":{"tag":"v1"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_DECISION","version":1,"via":"button"}','67757092fe136bbf75808b030e3a01ce','bb83140076f641d9c46b8700854ff3ea5fa44460d3ae82ed1779f71799ccc4c5','6b9bb8fc6c13b544b7814ebd69e7955a8665562735cbdcfbb3802a5747301027','517ffa451f6192f068330b7fa695c59e2e569a4a3b59adc668fa8115aa3e01a4',NULL,NULL,NULL);
CREATE TABLE hilbot_contents (
	request_id TEXT NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (request_id)
);
CREATE TABLE hilbot_erased_names (
	hash TEXT NOT NULL, 
	pruned BOOLEAN NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE hilbot_facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "hilbot_facts" VALUES('slack_app','http://127.0.0.1:45789/api/ T0SANDBOX UBOT');
INSERT INTO "hilbot_facts" VALUES('last_gap','50bd256d4e334a50bacff4019daf7dd3');
INSERT INTO "hilbot_facts" VALUES('last_event','1798891010.567767');
CREATE TABLE hilbot_files (
	run_id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	sha256 TEXT NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (run_id, owner, sha256)
);
CREATE TABLE hilbot_grants (
	id TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	due_at DOUBLE, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE hilbot_inbox (
	source TEXT NOT NULL, 
	id TEXT NOT NULL, 
	request_id TEXT, 
	PRIMARY KEY (source, id)
);
INSERT INTO "hilbot_inbox" VALUES('C0APPROVALS','1798891010.179907','0525a4a7ab5a4b06a4287ade98989a77');
INSERT INTO "hilbot_inbox" VALUES('agent:local','1e27d408c54d460c89f1a6d821b6d73e',NULL);
CREATE TABLE hilbot_leases (
	id TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_leases" VALUES('bot:650087f3166d402c863496b7af9bf068',1.79889102056710529324e+09);
CREATE TABLE hilbot_notes (
	seq BIGINT NOT NULL, 
	owner TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	given_to TEXT, 
	PRIMARY KEY (seq)
);
CREATE TABLE hilbot_outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	thread_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	request_id TEXT, 
	payload TEXT NOT NULL, 
	bucket TEXT NOT NULL, 
	rank DOUBLE NOT NULL, 
	tag TEXT, 
	tried_at DOUBLE, 
	queued_at DOUBLE, 
	channel TEXT DEFAULT '-' NOT NULL, 
	asker TEXT DEFAULT '-' NOT NULL, 
	lane INTEGER DEFAULT '0' NOT NULL
);
INSERT INTO "hilbot_outbox" VALUES(28,'744841b8f5c1444286d33e5cde7d245b','line','8bae0b50d0b34ad686544369330cd88c','{"seq": 19}','post:C0APPROVALS',1.79889101055589914314e+09,'3d3d14358e384fccbccdc57ac167ff68',1.79889101057922053336e+09,1.79889101055589914314e+09,'C0APPROVALS','local',0);
INSERT INTO "hilbot_outbox" VALUES(29,'744841b8f5c1444286d33e5cde7d245b','remark',NULL,'{"text": "Still owed to Slack.", "owner": "local", "run_id": "job"}','post:C0APPROVALS',1.7988910105602385998e+09,NULL,NULL,1.7988910105602385998e+09,'C0APPROVALS','local',0);
CREATE TABLE hilbot_paces (
	bucket TEXT NOT NULL, 
	next_at DOUBLE NOT NULL, 
	PRIMARY KEY (bucket)
);
CREATE TABLE hilbot_posts (
	tag TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	ts TEXT NOT NULL, 
	PRIMARY KEY (tag)
);
INSERT INTO "hilbot_posts" VALUES('7ee9b523cbde495ba591474ce515f6db','744841b8f5c1444286d33e5cde7d245b','1798891009.907391');
INSERT INTO "hilbot_posts" VALUES('17da3863e5574188822155e950c178f5','744841b8f5c1444286d33e5cde7d245b','1798891009.996485');
INSERT INTO "hilbot_posts" VALUES('6ecb2914ccf4434c824cd682152bfc80','744841b8f5c1444286d33e5cde7d245b','1798891010.049117');
INSERT INTO "hilbot_posts" VALUES('62ad7d9c944c4ab6845cace11a5a8a49','744841b8f5c1444286d33e5cde7d245b','1798891010.098648');
INSERT INTO "hilbot_posts" VALUES('53a90dcfcb0a4af2a9176813a0c2389d','744841b8f5c1444286d33e5cde7d245b','1798891010.126170');
INSERT INTO "hilbot_posts" VALUES('e665cb9f6bd342b99989ec28f4aa28a2','744841b8f5c1444286d33e5cde7d245b','1798891010.163570');
INSERT INTO "hilbot_posts" VALUES('07559fd688014fb182937723612cad09','744841b8f5c1444286d33e5cde7d245b','1798891010.177611');
INSERT INTO "hilbot_posts" VALUES('b778cb3bfc0248269882a8f963d5798d','744841b8f5c1444286d33e5cde7d245b','1798891010.212282');
INSERT INTO "hilbot_posts" VALUES('24c5b86906534c08b4646a8a58ee3696','744841b8f5c1444286d33e5cde7d245b','1798891010.234646');
INSERT INTO "hilbot_posts" VALUES('6dbf8e74b6c74529bba5c9c30cd79403','744841b8f5c1444286d33e5cde7d245b','1798891010.267953');
INSERT INTO "hilbot_posts" VALUES('eaac977537d643b381340996b66c89be','744841b8f5c1444286d33e5cde7d245b','1798891010.283454');
INSERT INTO "hilbot_posts" VALUES('b9644ffacc6040c8825d356143426d10','744841b8f5c1444286d33e5cde7d245b','1798891010.298437');
INSERT INTO "hilbot_posts" VALUES('b8481299762e4850b58a5baeaead546d','744841b8f5c1444286d33e5cde7d245b','1798891010.314036');
INSERT INTO "hilbot_posts" VALUES('fd6426c0a7dd402390a98fd8f5c5256a','744841b8f5c1444286d33e5cde7d245b','1798891010.393275');
INSERT INTO "hilbot_posts" VALUES('6af55243422c49a4bc47c39ef373a970','744841b8f5c1444286d33e5cde7d245b','1798891010.462325');
INSERT INTO "hilbot_posts" VALUES('074a49f2bae24698a66a2aecc90e5177','744841b8f5c1444286d33e5cde7d245b','1798891010.496989');
CREATE TABLE hilbot_rejections (
	call TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (call, request_id)
);
CREATE TABLE hilbot_requests (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	"key" TEXT, 
	thread_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	closed DOUBLE, 
	due_at DOUBLE, 
	lease TEXT, 
	change BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_requests" VALUES('e693e9810da04dd184e602291f1a5664','local','job','region','744841b8f5c1444286d33e5cde7d245b',1,1.7988910099206359386e+09,NULL,NULL,2,'{"id":"e693e9810da04dd184e602291f1a5664","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"region","fingerprint":"1943e5932d4a12fc85d7e6661a557c2ea273de5562ec834a7ce7e0d7910aa724","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":1,"content":{"kind":"question","prompt":"Region?","choices":["eu","us"],"default":null,"yes_no":false},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891009.874028,"opened_seq":1,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":"us","note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":{"outcome":"answered","at":1798891009.920839,"value":"us","comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false,"source":"person","notes":[],"rule":null,"lapsed":false},"takes_notes":false,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891009.907391","first_shown":1798891009.907391,"revision_shown":1798891009.907391,"closed":1798891009.920636,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891009907391"}');
INSERT INTO "hilbot_requests" VALUES('a9cf2df82fc24870bba45d6857e1d031','local','job','purge','744841b8f5c1444286d33e5cde7d245b',2,1.79889101006726646425e+09,NULL,NULL,6,'{"id":"a9cf2df82fc24870bba45d6857e1d031","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"purge","fingerprint":"55c67a01aa504398dcf3ba6e8eb227ae159b1b006e12689fee6fe4625d3c0339","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":2,"content":{"kind":"approval","action":"purge","arguments":{"days":30},"reason":null,"editable":true,"locked":[],"formats":{},"omitted":[],"revealed":[],"masked":[],"described":[],"digest":null,"receiver":null,"objects":{},"argument_schema":{"type":"object","properties":{"days":{"type":"integer"}},"required":[]}},"attachments":[],"accepts_files":false,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":2,"version":4,"opened_at":1798891010.0340936,"opened_seq":3,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{"days":7},"edited_by":{"id":"UALICE","name":"alice"},"edits":[{"by":{"id":"UALICE","name":"alice"},"patch":{"days":7}}],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":{"outcome":"approved","at":1798891010.0678146,"value":null,"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false,"source":"person","notes":[],"rule":null,"lapsed":false},"takes_notes":false,"would_ask":[],"use":{"token":"b7d714c35ef348419016662c38da1669","status":"succeeded"},"claim_grace":60.0,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.049117","first_shown":1798891010.049117,"revision_shown":null,"closed":1798891010.0672665,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010049117?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('b5333ac392784efd9c98bd441735f2b8','local','job','trip','744841b8f5c1444286d33e5cde7d245b',3,1.79889101013845324511e+09,NULL,NULL,8,'{"id":"b5333ac392784efd9c98bd441735f2b8","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"trip","fingerprint":"1c2a69da0851362bc4005742491ce73988820cc97a61ade6c53e06bb0cc8e4eb","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":3,"content":{"kind":"form","prompt":"Trip","fields":[{"name":"city","label":"City","type":"text","many":false,"required":true,"secret":false,"options":[],"initial":null,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}},{"name":"nights","label":"Nights","type":"integer","many":false,"required":false,"secret":false,"options":[],"initial":2,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}}],"correction":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891010.0893993,"opened_seq":7,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":{"outcome":"answered","at":1798891010.138636,"value":{"city":"Porto","nights":2},"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false,"source":"person","notes":[],"rule":null,"lapsed":false},"takes_notes":false,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.126170","first_shown":1798891010.12617,"revision_shown":1798891010.12617,"closed":1798891010.1384532,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010126170?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('0525a4a7ab5a4b06a4287ade98989a77','local','job','review','744841b8f5c1444286d33e5cde7d245b',4,NULL,NULL,NULL,13,'{"id":"0525a4a7ab5a4b06a4287ade98989a77","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"review","fingerprint":"2fc503ca0d7a2c60343427744f96c84dec9f6611a420c66395a053d548674988","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":4,"content":{"kind":"supervision","name":"supervisor","output":"Second draft","agents":["writer"],"tools":{},"store_keys":null,"default":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":2,"version":4,"opened_at":1798891010.1553452,"opened_seq":9,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":1798891010.2043686,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[{"number":1,"kind":"retry","text":"retry writer: again","by":{"id":"UALICE","name":"alice"},"status":"done","token":"c3dbcf5b857543af9c90cd221b1c30aa","result":null,"attachments":[]}],"received":{},"earlier_outputs":["First draft"],"ending":null,"takes_notes":false,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":{"output":"First draft","ts":"1798891010.177611"},"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.234646","first_shown":1798891010.177611,"revision_shown":1798891010.234646,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010234646?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('8bae0b50d0b34ad686544369330cd88c','local','job','deploy','744841b8f5c1444286d33e5cde7d245b',5,NULL,NULL,NULL,21,'{"id":"8bae0b50d0b34ad686544369330cd88c","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"deploy","fingerprint":"47f8e885cfc26a2106dbaf5ae11010dcd4d2bfc338c71b99d9d5649fbbd497d2","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":5,"content":{"kind":"approval","action":"deploy","arguments":{"tag":"v1"},"reason":null,"editable":false,"locked":[],"formats":{},"omitted":[],"revealed":[],"masked":[],"described":[],"digest":null,"receiver":null,"objects":{},"argument_schema":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":["S0ONCALL"],"quorum":2,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891010.2467892,"opened_seq":12,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.267953","first_shown":1798891010.267953,"revision_shown":1798891010.267953,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010267953?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('d7eafa2850d14a5a9940eb07d2d7a253','local','job','name','744841b8f5c1444286d33e5cde7d245b',6,NULL,NULL,NULL,15,'{"id":"d7eafa2850d14a5a9940eb07d2d7a253","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"name","fingerprint":"c1d915e6b87b5775a5a1f15eedaec48ee3e6b1286dcb4e610f6667adca657daf","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":6,"content":{"kind":"question","prompt":"Release name?","choices":[],"default":null,"yes_no":false},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891010.276369,"opened_seq":13,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.283454","first_shown":1798891010.283454,"revision_shown":1798891010.283454,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010283454?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('9c68bedcd8c64188928b6f2d13fc87e9','local','job','colour','744841b8f5c1444286d33e5cde7d245b',7,NULL,NULL,NULL,16,'{"id":"9c68bedcd8c64188928b6f2d13fc87e9","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"colour","fingerprint":"98799e3375b15a73dda3cf351f8efa4221449bef5d24b5d4cab066073251f329","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":7,"content":{"kind":"question","prompt":"Colour?","choices":["red","blue"],"default":null,"yes_no":false},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891010.2904658,"opened_seq":14,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.298437","first_shown":1798891010.298437,"revision_shown":1798891010.298437,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010298437?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('8cfbf251c0614ebb9712e6e431d7b145','local','job','holiday','744841b8f5c1444286d33e5cde7d245b',8,NULL,NULL,NULL,17,'{"id":"8cfbf251c0614ebb9712e6e431d7b145","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"holiday","fingerprint":"14ea8b92a39bbbad9e72931aa71ae7e4716a824c576225524799e320672ffa5a","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":8,"content":{"kind":"form","prompt":"Holiday","fields":[{"name":"city","label":"City","type":"text","many":false,"required":true,"secret":false,"options":[],"initial":null,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}},{"name":"nights","label":"Nights","type":"integer","many":false,"required":false,"secret":false,"options":[],"initial":2,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}}],"correction":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891010.3068945,"opened_seq":15,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.314036","first_shown":1798891010.314036,"revision_shown":1798891010.314036,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010314036?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('375c2c33a32340f98aa5daf7ce63d526','local','job','rotate','744841b8f5c1444286d33e5cde7d245b',9,NULL,NULL,NULL,20,'{"id":"375c2c33a32340f98aa5daf7ce63d526","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"rotate","fingerprint":"b71d33e5c2dc411f9a2035cce40a04cfbe6a76607a18625da619137a43cd8ebf","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":9,"content":{"kind":"approval","action":"rotate","arguments":{"user":"root","password":"[masked]"},"reason":null,"editable":false,"locked":["password"],"formats":{},"omitted":[],"revealed":[],"masked":["password"],"described":[],"digest":"a10a9c0aeedd56c97aa69f304b229ab6ed2c1f81c0912794b34f95ec1aea2591","receiver":null,"objects":{},"argument_schema":null},"attachments":[],"accepts_files":false,"warning":null,"policies":[{"approvers":[],"quorum":2,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891010.380839,"opened_seq":16,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":false,"would_ask":[],"use":null,"claim_grace":60.0,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.393275","first_shown":1798891010.393275,"revision_shown":1798891010.393275,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010393275?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('276132a22f87461d828158f5f0d98e18','local','job','resize','744841b8f5c1444286d33e5cde7d245b',10,NULL,NULL,NULL,19,'{"id":"276132a22f87461d828158f5f0d98e18","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"resize","fingerprint":"40be825d0d375f9a00a7a1cb0c954ef0733aa9ac6deb0cbba9b5a5c13caee64c","leases":["agent:local:b80374cd33a64fbdbd2047617f52cbc4"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"744841b8f5c1444286d33e5cde7d245b","number":10,"content":{"kind":"approval","action":"resize","arguments":{"size":1,"api_key":"[masked]"},"reason":null,"editable":true,"locked":["api_key"],"formats":{},"omitted":[],"revealed":[],"masked":["api_key"],"described":[],"digest":"91d45de0a3db0ced3cfbd7e220a36c7773d4ae3fa4f4d87c7e86f07e4cd77f5d","receiver":null,"objects":{},"argument_schema":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891010.4499793,"opened_seq":17,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891010.462325","first_shown":1798891010.462325,"revision_shown":1798891010.462325,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:45789/archives/C0APPROVALS/p1798891010462325?thread_ts=1798891009.907391&cid=C0APPROVALS"}');
CREATE TABLE hilbot_runs (
	owner TEXT NOT NULL, 
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	title TEXT, 
	requester TEXT, 
	started_at DOUBLE, 
	PRIMARY KEY (owner, id, channel)
);
INSERT INTO "hilbot_runs" VALUES('local','job','C0APPROVALS','744841b8f5c1444286d33e5cde7d245b',NULL,'UCAROL',1.7988910098734025955e+09);
CREATE TABLE hilbot_stops (
	owner TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (owner, run_id)
);
CREATE TABLE hilbot_tallies (
	id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE hilbot_threads (
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	ts TEXT, 
	cards INTEGER NOT NULL, 
	cursor TEXT, 
	gap DOUBLE, 
	active_at DOUBLE NOT NULL, 
	claim TEXT, 
	busy_until DOUBLE NOT NULL, 
	failures INTEGER NOT NULL, 
	broken BOOLEAN NOT NULL, 
	read_failed_at DOUBLE, 
	last_gap TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_threads" VALUES('744841b8f5c1444286d33e5cde7d245b','C0APPROVALS','1798891009.907391',10,NULL,NULL,1.79889101045122027397e+09,NULL,1.79889102326293563848e+09,6,0,NULL,'50bd256d4e334a50bacff4019daf7dd3');
CREATE TABLE hilbot_tokens (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	channels TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	PRIMARY KEY (id)
);
CREATE TABLE hilbot_turns (
	name TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "hilbot_turns" VALUES('','{"last": "post:C0APPROVALS"}');
INSERT INTO "hilbot_turns" VALUES('post:C0APPROVALS','{"times": [1798891009.897806, 1798891009.9621506, 1798891010.04341, 1798891010.093813, 1798891010.1227398, 1798891010.1599417, 1798891010.1740391, 1798891010.207861, 1798891010.2303224, 1798891010.2635875, 1798891010.2805164, 1798891010.2950928, 1798891010.3108473, 1798891010.3893077, 1798891010.4583094, 1798891010.4932191], "quick_for": null, "last": "C0APPROVALS"}');
INSERT INTO "hilbot_turns" VALUES('redraw','{"times": [1798891009.9246976, 1798891010.0780175, 1798891010.1092153, 1798891010.1407876, 1798891010.1916237, 1798891010.2499995, 1798891010.4756227, 1798891010.5639787], "quick_for": 27, "last": "C0APPROVALS"}');
INSERT INTO "hilbot_turns" VALUES('post:C0APPROVALS C0APPROVALS','{"last": "local"}');
INSERT INTO "hilbot_turns" VALUES('post:C0APPROVALS C0APPROVALS local','{"count": 14, "REST": "744841b8f5c1444286d33e5cde7d245b", "QUIET": "744841b8f5c1444286d33e5cde7d245b"}');
INSERT INTO "hilbot_turns" VALUES('redraw C0APPROVALS','{"last": "local"}');
INSERT INTO "hilbot_turns" VALUES('redraw C0APPROVALS local','{"count": 4, "REST": "744841b8f5c1444286d33e5cde7d245b"}');
CREATE TABLE hilbot_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO "hilbot_version" VALUES('0012');
CREATE TABLE hilbot_webhook_outbox (
	webhook TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	payload TEXT, 
	queued_at DOUBLE NOT NULL, 
	next_at DOUBLE NOT NULL, 
	failures INTEGER NOT NULL, 
	PRIMARY KEY (webhook, seq)
);
CREATE TABLE hilbot_webhooks (
	id TEXT NOT NULL, 
	cursor BIGINT NOT NULL, 
	claim TEXT, 
	busy_until DOUBLE NOT NULL, 
	last_error TEXT, 
	dropped INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX hilbot_threads_by_ts ON hilbot_threads (channel, ts);
CREATE INDEX hilbot_threads_by_busy ON hilbot_threads (busy_until);
CREATE INDEX hilbot_threads_by_gap ON hilbot_threads (gap);
CREATE INDEX hilbot_runs_by_thread ON hilbot_runs (thread_id);
CREATE INDEX hilbot_requests_by_closed ON hilbot_requests (closed, owner);
CREATE INDEX hilbot_requests_by_lease ON hilbot_requests (lease);
CREATE INDEX hilbot_requests_by_due ON hilbot_requests (due_at);
CREATE UNIQUE INDEX hilbot_requests_by_key ON hilbot_requests (owner, run_id, "key");
CREATE INDEX hilbot_requests_by_change ON hilbot_requests (change);
CREATE UNIQUE INDEX hilbot_requests_by_thread ON hilbot_requests (thread_id, number);
CREATE INDEX hilbot_outbox_by_turn ON hilbot_outbox (bucket, channel, asker, lane, thread_id);
CREATE INDEX hilbot_outbox_by_thread ON hilbot_outbox (thread_id, id);
CREATE INDEX hilbot_outbox_by_lane ON hilbot_outbox (bucket, lane, rank);
CREATE INDEX hilbot_outbox_quiet ON hilbot_outbox (bucket, asker, rank) WHERE lane = 2;
CREATE INDEX hilbot_outbox_by_tag ON hilbot_outbox (tag);
CREATE INDEX hilbot_audit_by_run ON hilbot_audit (run_id, seq);
CREATE UNIQUE INDEX hilbot_tokens_by_hash ON hilbot_tokens (hash);
CREATE INDEX hilbot_notes_by_run ON hilbot_notes (owner, run_id);
CREATE INDEX hilbot_webhook_outbox_by_due ON hilbot_webhook_outbox (webhook, next_at, seq);
CREATE INDEX hilbot_grants_by_run ON hilbot_grants (run_id, owner);
CREATE INDEX hilbot_grants_by_due ON hilbot_grants (due_at);
CREATE INDEX hilbot_grants_by_request ON hilbot_grants (request_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('hilbot_outbox',29);
COMMIT;
